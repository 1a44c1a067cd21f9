// The test's side of one run: of `program.js`, or of the command. Both take the same steps.
const { fork, spawn } = require('node:child_process');
const { once } = require('node:events');
const { setTimeout: sleep } = require('node:timers/promises');
const { bin } = require('../../package.json');
const { messagesOf } = require('./messages');
const { MAIN_TOPIC } = require('./plan');
const { PLANNED_EXCEPTION } = require('./program');

const COMMAND = require.resolve(`../../${bin['rdkafka-shim']}`);
const COMMAND_START_MS = 300;

// Gives a promise of the child's exit code or signal, and of all that it wrote.
async function endOf(child, onOutput) {
  let output = '';
  child.stderr.setEncoding('utf8').on('data', (text) => {
    output += text;
    onOutput(text);
  });
  const [code, signal] = await once(child, 'close');
  return { status: signal ?? code, output };
}

class ProgramSubject {
  constructor({ journal, journalPath, onOutput }) {
    Object.assign(this, { journal, journalPath });
    journal.save(journalPath);
    const stdio = ['ignore', 'ignore', 'pipe', 'ipc'];
    this.child = fork(require.resolve('./program'), {
      execArgv: ['--expose-gc'],
      env: process.env,
      stdio,
    });
    this.ended = endOf(this.child, onOutput);
  }

  async ask(step, argument) {
    this.child.send([step, argument], () => {});
    if (step === 'end') return this.#expectEnd(argument.ending);
    const [reply] = await Promise.race([once(this.child, 'message'), this.ended.then(() => [])]);
    if (!reply) throw new Error(`The program ended in the step "${step}"`);
    return reply.answer;
  }

  kill() {
    this.child.kill('SIGKILL');
    return this.ended;
  }

  async #expectEnd(ending) {
    const { status, output } = await this.ended;
    // Windows has no signals, and gives a killed process the status 1.
    const killed = process.platform === 'win32' ? 1 : 'SIGKILL';
    const isPlanned =
      ending === 'throw'
        ? status === 1 && output.includes(PLANNED_EXCEPTION)
        : status === (ending === 'kill' ? killed : 0);
    if (!isPlanned) throw new Error(`The ending "${ending}" gave the status ${status}`);
    this.journal.load(this.journalPath);
  }
}

/** The command flushes only at the end of its input, so each flush is followed by a new process. */
class CommandSubject {
  #running = null;

  constructor({ journal, onOutput }) {
    Object.assign(this, { journal, onOutput });
  }

  /** A step that the command cannot take gives null. */
  async ask(step, argument) {
    return (await this[step]?.(argument)) ?? null;
  }

  open({ plan, properties }) {
    Object.assign(this, { plan, properties });
    this.#start();
  }

  send(range) {
    const { child, ids } = this.#running ?? this.#start();
    const lines = messagesOf(this.plan, range).map(({ id, key, text }) => {
      this.journal.sent(id);
      ids.push(id);
      return key === null ? `${text}\n` : `${key}\t${text}\n`;
    });
    child.stdin.write(lines.join(''));
  }

  async flush() {
    if (!this.#running) return;
    const { child, ids, ended } = this.#running;
    child.stdin.end();
    const { status } = await ended;
    this.#running = null;
    if (status !== 0 && status !== 1) throw new Error(`The command gave the status ${status}`);
    this.journal.settleGroup(ids, status === 0 ? null : { code: 0 });
  }

  async end({ last, ending }) {
    this.send(last);
    if (ending === 'close') return this.flush();
    const { child, ids, ended } = this.#running;
    await sleep(COMMAND_START_MS);
    child.kill(ending === 'kill' ? 'SIGKILL' : 'SIGTERM');
    const { output } = await ended;
    // After a signal, the summary says how much of the input was read and delivered.
    const delivered = /Delivered ([\d,]+) message/.exec(output)?.[1].replaceAll(',', '') ?? 0;
    this.journal.settleGroup(ids.slice(0, Number(delivered)), null);
  }

  kill() {
    this.#running?.child.kill('SIGKILL');
    return this.#running?.ended;
  }

  #start() {
    const flags = Object.entries(this.properties).flatMap(([name, value]) => [
      '-X',
      `${name}=${value}`,
    ]);
    const args = [COMMAND, '-P', '-t', MAIN_TOPIC, '-K', '\\t', '-m', '240', ...flags];
    const child = spawn(process.execPath, args, {
      env: process.env,
      stdio: ['pipe', 'ignore', 'pipe'],
    });
    // The command may rightly end without reading all of its input.
    child.stdin.on('error', () => {});
    return (this.#running = { child, ids: [], ended: endOf(child, this.onOutput) });
  }
}

function startSubject(plan, options) {
  return plan.interface === 'command' ? new CommandSubject(options) : new ProgramSubject(options);
}

module.exports = { startSubject };
