const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const k = require('rdkafka-shim');

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'properties-'));
afterAll(() => fs.rmSync(folder, { recursive: true }));

function load(content) {
  const [file, conf, errstr] = [path.join(folder, 'p'), k.rd_kafka_conf_new(), k.cell('')];
  if (content === null) fs.rmSync(file, { force: true });
  else fs.writeFileSync(file, content);
  return {
    result: k.rd_kafka_conf_load(conf, file, errstr),
    error: errstr.value,
    set: conf.toJSON(),
  };
}

test.each([
  'client.id=é=#1\nacks=1\n',
  '\ufeffclient.id=é=#1\r\nacks=1',
  '# a\r\r! b\r  client.id \t=  é=#1  \racks: 1\r',
  'acks=0\nClient.ID=é=#1\nACKS=1',
])('%j is read', (content) => {
  expect(load(content)).toEqual({
    result: 0,
    error: '',
    set: { 'client.id': 'é=#1', 'request.required.acks': 1 },
  });
});

test.each([
  ['linger.ms=soon', -1, /line 3: .*"soon"/],
  ['linger.sm=1', -2, /line 3: .*"linger\.sm"/],
  ['sasl.jaas.config=Module required password="hunter2" \\', -2, /line 3: .*sasl\.username/],
  ['hunter2', -1, /line 3: Expected name=value/],
  ['hunter2==', -2, /line 3: Unknown property$/],
  ['client.id="a"', -1, /line 3: .*quotes/],
  ['client.id=a # mine', -1, /line 3: .*comment/],
  ['bootstrap.servers=a,\\', -1, /line 3: .*backslash/],
])('%j is named by its line, and nothing is set', (line, result, error) => {
  const outcome = load(`acks=1\r\n\r\n${line}\r\n`);
  expect(outcome).toEqual({ result, error: expect.stringMatching(error), set: {} });
  expect(outcome.error).not.toContain('hunter2');
});

test.each([
  ['missing', null, /ENOENT/],
  ['UTF-16', Buffer.from('\ufeffacks=1', 'utf16le'), /utf-8/],
  ['huge', '#'.repeat(2 ** 20 + 1), /1 MiB/],
])('a %s file is refused', (_, content, error) => {
  expect(load(content)).toEqual({ result: -1, error: expect.stringMatching(error), set: {} });
});
