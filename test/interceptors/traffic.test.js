const k = require('rdkafka-shim');
const { makeIntercepted } = require('./fixture');

function makeWatched(properties) {
  const [requests, responses, states] = [[], [], []];
  const p = makeIntercepted(properties, {
    methods: {
      on_request_sent: (_rk, sockfd, broker, id, api, version, corrId, size) =>
        void requests.push({ sockfd, broker, id, api, version, corrId, size }),
      on_response_received: (_rk, sockfd, broker, id, api, version, corrId, size, rtt, err) =>
        void responses.push({ sockfd, broker, id, api, version, corrId, size, rtt, err }),
      on_broker_state_change: (_rk, id, protocol, host, port, state) =>
        void states.push({ id, protocol, address: `${host}:${port}`, state }),
    },
  });
  const address = k.rd_kafka_mock_cluster_bootstraps(p.cluster);
  return { ...p, requests, responses, states, address };
}

const isProduce = ({ api }) => api === k.RD_KAFKAP_Produce;

test('a request and its response are told, in a poll that does not count them', async () => {
  const p = makeWatched();
  p.send(Buffer.alloc(1000));
  expect(p.requests).toEqual([]);
  p.flush();
  const [request, response] = [p.requests, p.responses].map((list) => list.find(isProduce));
  expect(request).toMatchObject({ sockfd: -1, broker: `${p.address}/1`, id: 1 });
  expect(request.size).toBeGreaterThan(1000);
  expect(response).toMatchObject({ ...request, size: expect.any(Number), err: 0 });
  expect(Math.min(response.size, response.rtt + 1)).toBeGreaterThan(0);
  expect(p.requests[0].api).toBe(k.RD_KAFKAP_ApiVersion);

  const told = p.responses.length;
  expect(await k.rd_kafka_ping_async(p.rk, 30_000)).toBe(0);
  expect([k.rd_kafka_outq_len(p.rk), k.rd_kafka_poll(p.rk, 0)]).toEqual([0, 0]);
  expect(p.responses.length).toBeGreaterThan(told);
});

test('with acks=0 a request has no response', () => {
  const p = makeWatched({ acks: 0 });
  p.send('a');
  p.flush();
  expect([p.requests, p.responses].map((list) => list.filter(isProduce).length)).toEqual([1, 0]);
});

test('a lost connection fails its request, and changes the state', () => {
  const p = makeWatched();
  const lost = k.RD_KAFKA_RESP_ERR__TRANSPORT;
  k.rd_kafka_mock_push_request_errors(p.cluster, k.RD_KAFKAP_Produce, 1, lost);
  p.send('a');
  p.flush();
  expect(p.responses.filter(isProduce)).toMatchObject([
    { err: lost, size: 0, rtt: -1 },
    { err: 0 },
  ]);
  const statesOf = (id) => p.states.filter((one) => one.id === id).map(({ state }) => state);
  expect(p.states[0]).toEqual({ id: -1, protocol: 'plaintext', address: p.address, state: 'INIT' });
  expect(statesOf(-1).slice(1, 4)).toEqual(['CONNECT', 'APIVERSION_QUERY', 'UP']);
  expect(statesOf(1).join()).toContain('UP,DOWN,CONNECT,APIVERSION_QUERY,UP');
});

test('what no poll has served is told at destroy', () => {
  const p = makeWatched();
  k.rd_kafka_destroy(p.rk);
  expect(p.states[0].state).toBe('INIT');
});
