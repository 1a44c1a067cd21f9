import { bool, choice, hook, integer, noted, refused, text, withSupport } from './property';

/** The support of what only a consumer reads. */
export const CONSUMER_ONLY = noted('it is for consumers');

/** The support of what librdkafka itself has retired. */
export const DEPRECATED = noted('it is deprecated');

const ALWAYS_NEGOTIATED = noted('API versions are always negotiated');
const NO_IO_HOOKS = refused('JavaScript cannot run on the IO thread');

/** librdkafka's properties that mean nothing here, or are not offered. */
export const UNUSED_PROPERTIES = {
  'message.copy.max.bytes': integer(
    65_535,
    [0, 1_000_000_000],
    'The largest message that is copied into a request.',
    { support: noted('every message is copied once, into its batch') },
  ),
  'topic.metadata.refresh.sparse': bool(true, 'Ask only about the topics in use.', {
    support: noted('only the topics in use are ever refreshed'),
  }),
  'enable.sparse.connections': bool(true, 'Connect only to the brokers that are needed.', {
    support: noted('only the brokers that are needed are ever connected to'),
  }),
  'metadata.request.timeout.ms': integer(10, [10, 900_000], 'How long metadata may take.', {
    support: DEPRECATED,
  }),
  'socket.max.fails': integer(1, [0, 1_000_000], 'How many requests may fail before a reconnect.', {
    support: noted('a connection is always reopened after a request times out'),
  }),
  'broker.address.ttl': integer(1000, [0, 86_400_000], 'How long a resolved address is kept.', {
    support: noted('names are resolved afresh on each connect'),
  }),
  'client.dns.lookup': choice(
    'use_all_dns_ips',
    ['use_all_dns_ips', 'resolve_canonical_bootstrap_servers_only'],
    'How broker names are resolved.',
    { support: noted('names are resolved as given, afresh on each connect') },
  ),
  'client.rack': text('', 'The rack that this client is in.', {
    readsEmpty: true,
    support: noted('a producer always writes to the leader'),
  }),
  'log.thread.name': bool(true, "Put the thread's name in log lines.", {
    support: noted('there is only one IO thread'),
  }),
  'enable.random.seed': bool(true, "Seed C's random number generator.", {
    support: noted("C's random number generator is not used"),
  }),
  'internal.termination.signal': integer(0, [0, 128], 'The signal that wakes threads at the end.', {
    support: noted('no signal is needed to stop'),
  }),
  'enable.metrics.push': bool(true, 'Send client metrics to brokers that ask.', {
    support: noted('metrics are never pushed'),
  }),
  'api.version.request': bool(true, 'Ask brokers for their API versions.', {
    support: ALWAYS_NEGOTIATED,
  }),
  'api.version.fallback.ms': integer(
    0,
    [0, 604_800_000],
    'How long an assumed broker version is kept.',
    { support: ALWAYS_NEGOTIATED },
  ),
  'broker.version.fallback': text('0.10.0', 'The broker version to assume.', {
    support: ALWAYS_NEGOTIATED,
  }),
  'topic.metadata.refresh.fast.cnt': integer(10, [0, 1000], 'How many fast refreshes are made.', {
    support: DEPRECATED,
  }),
  'socket.blocking.max.ms': integer(1000, [1, 60_000], 'How long a socket call may block.', {
    support: DEPRECATED,
  }),
  'reconnect.backoff.jitter.ms': integer(
    0,
    [0, 3_600_000],
    'The random part of the wait before a reconnect.',
    { support: DEPRECATED },
  ),
  'topic.blacklist': text('', 'Patterns of topics to treat as missing.', {
    support: refused('topics are not filtered, so messages would reach them; use ACLs'),
  }),
  'plugin.library.paths': text('', 'The plugins to load.', {
    support: refused('plugins are not offered; add interceptors from code'),
  }),
  interceptors: hook('The interceptors to run.', {
    support: refused('add them with `rd_kafka_conf_interceptor_add_on_new`'),
  }),
  ...withSupport(NO_IO_HOOKS, {
    socket_cb: hook('Makes sockets.'),
    connect_cb: hook('Connects sockets.'),
    closesocket_cb: hook('Closes sockets.'),
    open_cb: hook('Opens files.'),
    resolve_cb: hook('Resolves host names.'),
  }),
  ...withSupport(CONSUMER_ONLY, {
    'group.id': text('', 'The group to join.'),
    'group.instance.id': text('', "The member's lasting id."),
    'group.protocol': choice('classic', ['classic', 'consumer'], 'The group protocol.'),
    'group.protocol.type': text('consumer', 'The kind of group.'),
    'group.remote.assignor': text('', "The broker's assignor."),
    'partition.assignment.strategy': text('range,roundrobin', "The client's assignors."),
    'session.timeout.ms': integer(45_000, [1, 3_600_000], 'How long a member may be silent.'),
    'heartbeat.interval.ms': integer(3000, [1, 3_600_000], 'The wait between heartbeats.'),
    'coordinator.query.interval.ms': integer(
      600_000,
      [1, 3_600_000],
      'The wait between coordinator look-ups.',
    ),
    'max.poll.interval.ms': integer(300_000, [1, 86_400_000], 'The longest time between polls.'),
    'enable.auto.commit': bool(true, 'Commit offsets unasked.'),
    'auto.commit.interval.ms': integer(5000, [0, 86_400_000], 'The wait between commits.'),
    'enable.auto.offset.store': bool(true, 'Store offsets unasked.'),
    'offset.store.method': choice('broker', ['none', 'file', 'broker'], 'Where offsets are kept.'),
    'queued.min.messages': integer(100_000, [1, 10_000_000], 'How many messages to prefetch.'),
    'queued.max.messages.kbytes': integer(65_536, [1, 2_097_151], 'How many KiB to prefetch.'),
    'fetch.wait.max.ms': integer(500, [0, 300_000], 'How long a fetch waits.'),
    'fetch.queue.backoff.ms': integer(1000, [0, 300_000], 'The pause when enough is prefetched.'),
    'fetch.error.backoff.ms': integer(500, [0, 300_000], 'The pause after a failed fetch.'),
    'fetch.message.max.bytes': integer(
      1_048_576,
      [1, 1_000_000_000],
      'Bytes to fetch per partition.',
      { aliases: ['max.partition.fetch.bytes'] },
    ),
    'fetch.max.bytes': integer(52_428_800, [0, 2_147_483_135], 'The most bytes in a fetch.'),
    'fetch.min.bytes': integer(1, [1, 100_000_000], 'The fewest bytes in a fetch.'),
    'enable.partition.eof': bool(false, "Report a partition's end."),
    'check.crcs': bool(false, 'Verify fetched batches.'),
    consume_cb: hook('Takes consumed messages.'),
    rebalance_cb: hook('Takes changes of assignment.'),
    offset_commit_cb: hook('Takes the results of offset commits.'),
  }),
};
