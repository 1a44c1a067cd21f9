import {
  bool,
  choice,
  hook,
  INT_MAX,
  integer,
  noted,
  pointer,
  refused,
  text,
  withSupport,
} from './property';
import { CONSUMER_ONLY, DEPRECATED } from './unused-properties';

const IN_ORDER = 'messages are always sent in the order they were produced';

/** The properties of a topic conf. */
export const TOPIC_PROPERTIES = {
  'request.required.acks': integer(
    -1,
    [-1, 1000],
    'Who must have a message before it counts as delivered: 0 nobody, 1 the leader, -1 or `all` every in-sync replica.',
    { aliases: ['acks'], synonyms: { all: '-1' } },
  ),
  'request.timeout.ms': integer(
    30_000,
    [1, 900_000],
    'How long the leader may wait for its replicas.',
  ),
  'message.timeout.ms': integer(
    300_000,
    [0, INT_MAX],
    'How long a message may take to be delivered, retries included. 0 is for ever, and the default with a spool.',
    { aliases: ['delivery.timeout.ms'] },
  ),
  partitioner: choice(
    'consistent_random',
    [
      'random',
      'consistent',
      'consistent_random',
      'murmur2',
      'murmur2_random',
      'fnv1a',
      'fnv1a_random',
    ],
    'How a key picks a partition. `consistent` is CRC-32, `murmur2_random` matches Java, and the `_random` forms spread messages that have no key.',
  ),
  'compression.codec': choice(
    'inherit',
    ['none', 'gzip', 'snappy', 'lz4', 'zstd', 'inherit'],
    "The topic's codec. `inherit` takes the global one.",
    { aliases: ['compression.type'] },
  ),
  'compression.level': integer(
    -1,
    [-1, 12],
    "Higher is smaller and slower: up to 9 for gzip, 12 for lz4 and zstd. -1 is the codec's own default.",
  ),
  partitioner_cb: pointer('rd_kafka_topic_conf_set_partitioner_cb'),
  opaque: pointer('rd_kafka_topic_conf_set_opaque'),
  'queuing.strategy': choice('fifo', ['fifo', 'lifo'], 'The order in which messages are sent.', {
    support: DEPRECATED,
    supportByValue: { lifo: refused(IN_ORDER) },
  }),
  msg_order_cmp: hook('Orders queued messages.', { support: noted(IN_ORDER) }),
  'produce.offset.report': bool(false, 'Put offsets in delivery reports.', {
    support: noted('reports always have offsets'),
  }),
  ...withSupport(CONSUMER_ONLY, {
    'auto.commit.enable': bool(true, 'Commit offsets unasked.', {
      aliases: ['enable.auto.commit'],
    }),
    'auto.commit.interval.ms': integer(60_000, [10, 86_400_000], 'The wait between commits.'),
    'auto.offset.reset': choice(
      'largest',
      ['smallest', 'largest', 'error'],
      'Where to start without an offset.',
      {
        synonyms: {
          earliest: 'smallest',
          beginning: 'smallest',
          latest: 'largest',
          end: 'largest',
        },
      },
    ),
    'offset.store.path': text('.', 'Where the offset file is.'),
    'offset.store.sync.interval.ms': integer(
      -1,
      [-1, 86_400_000],
      'The wait between syncs of that file.',
    ),
    'offset.store.method': choice('broker', ['file', 'broker'], 'Where offsets are kept.'),
    'consume.callback.max.messages': integer(
      0,
      [0, 1_000_000],
      'The most messages per consume call.',
    ),
  }),
};
