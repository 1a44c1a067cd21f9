// Turns confs into the settings that a producer or topic runs with: defaults that depend on other
// properties are filled in, and conflicts are found.
import type { ConfCallbacks, PartitionerCallback } from '../../base/callbacks/callbacks';
import type { EventType } from '../../base/handles/event-handle';
import { PACKAGE_VERSION } from '../../base/version';
import {
  confs,
  type rd_kafka_conf_t,
  type rd_kafka_topic_conf_t,
  topicConfs,
} from '../state/conf-handles';
import { eventNotes } from './event-notes';
import { applySasl, securityNotes } from './resolve-security';
import type { GlobalSettings, TopicSettings } from '../properties/scope';
import { type Certificates, ConfState, TopicConfState } from '../state/state';
import type { Values } from '../state/values';

/** A snapshot of a conf. It holds secrets in clear, so keep it out of inspection. */
export interface ResolvedConf {
  readonly settings: Readonly<GlobalSettings>;
  /** The canonical names of the global properties that the caller set. */
  readonly explicit: readonly string[];
  /** The conf as it was given. */
  readonly given: ConfState;
  readonly defaultTopic: TopicConfState;
  readonly callbacks: Readonly<ConfCallbacks>;
  readonly certificates: Certificates;
  readonly saslQueue: boolean;
  readonly opaque: unknown;
  /** Warnings to log. */
  readonly notes: readonly string[];
}

/** A snapshot of a topic conf. Its codec is never `inherit`. */
export interface ResolvedTopicConf {
  readonly settings: Readonly<TopicSettings>;
  /** The properties that the caller set. Null for the default conf. */
  readonly given: Values | null;
  readonly opaque: unknown;
  readonly partitioner: PartitionerCallback | null;
  /** Warnings to log. */
  readonly notes: readonly string[];
}

type IsSet = (name: keyof GlobalSettings) => boolean;

const IN_FLIGHT = 'max.in.flight.requests.per.connection';
const LINGER = 'queue.buffering.max.ms';
const SPOOL = 'queue.spool.directory';
const SOFTWARE_NAME = 'client.software.name';
const SOFTWARE_VERSION = 'client.software.version';
const SOFTWARE_LABEL_LENGTH_MAX = 255;
// A broker remembers this many batches per producer and partition.
const IDEMPOTENT_IN_FLIGHT_MAX = 5;
// Azure's load balancers silently drop a connection after four idle minutes.
const AZURE_IDLE_MS = 230_000;
const AZURE_HOST = /azure|\.servicebus\.(windows\.net|usgovcloudapi\.net|chinacloudapi\.cn)\b/i;
const STICKY_LINGER_MS_MAX = 900_000;
const LOG_DEBUG = 7;

function applyTransactions(settings: GlobalSettings, isSet: IsSet): string | undefined {
  if (settings['transactional.id'] === '') return undefined;
  if (settings['enable.idempotence'] === 'false')
    return '`transactional.id` cannot be used with `enable.idempotence=false`';
  settings['enable.idempotence'] = 'true';
  // A request must be able to time out before its transaction does.
  const timeout = settings['transaction.timeout.ms'];
  if (!isSet('socket.timeout.ms')) settings['socket.timeout.ms'] = timeout - 100;
  if (settings['socket.timeout.ms'] <= timeout + 100) return undefined;
  return '`socket.timeout.ms` may exceed `transaction.timeout.ms` by at most 100';
}

function checkSpool(settings: GlobalSettings): string | undefined {
  if (settings[SPOOL] === '' || settings['transactional.id'] === '') return undefined;
  return '`transactional.id` cannot be used with `queue.spool.directory`: a transaction ends with its producer';
}

function spoolNotes(settings: GlobalSettings, isSet: IsSet): string[] {
  return (['queue.spool.max.kbytes', 'queue.spool.max.producers', 'queue.spool.sync.ms'] as const)
    .filter((name) => isSet(name) && settings[SPOOL] === '')
    .map((name) => `Property "${name}" has no effect without \`${SPOOL}\``);
}

function applyIdempotence(settings: GlobalSettings, isSet: IsSet): string | undefined {
  if (settings['enable.idempotence'] !== 'true') {
    const isTooParallel = isSet(IN_FLIGHT) && settings[IN_FLIGHT] > IDEMPOTENT_IN_FLIGHT_MAX;
    if (isTooParallel || settings['message.send.max.retries'] < 1)
      settings['enable.idempotence'] = 'false';
    return settings['enable.gapless.guarantee']
      ? '`enable.gapless.guarantee` needs `enable.idempotence=true`'
      : undefined;
  }
  if (!isSet(IN_FLIGHT)) settings[IN_FLIGHT] = IDEMPOTENT_IN_FLIGHT_MAX;
  if (settings[IN_FLIGHT] > IDEMPOTENT_IN_FLIGHT_MAX)
    return `\`enable.idempotence\` needs \`max.in.flight\` of at most ${IDEMPOTENT_IN_FLIGHT_MAX}`;
  if (settings['message.send.max.retries'] < 1)
    return '`enable.idempotence` needs `retries` of at least 1';
  if (settings['queue.buffering.backpressure.threshold'] > 1)
    return '`enable.idempotence` needs `queue.buffering.backpressure.threshold` of 1';
  return undefined;
}

// A broker refuses the connection unless these are letters and digits, with `.` and `-` inside.
function softwareLabel(text: string, fallback: string): string {
  const cleaned = text.slice(0, SOFTWARE_LABEL_LENGTH_MAX).replace(/[^a-z\d.-]/gi, '-');
  return /[a-z\d](.*[a-z\d])?/i.exec(cleaned)?.[0] ?? fallback;
}

function applyDerivedDefaults(settings: GlobalSettings, isSet: IsSet): void {
  settings[SOFTWARE_NAME] = softwareLabel(settings[SOFTWARE_NAME], 'rdkafka-shim');
  settings[SOFTWARE_VERSION] = softwareLabel(settings[SOFTWARE_VERSION], PACKAGE_VERSION);
  if (!isSet('sticky.partitioning.linger.ms')) {
    settings['sticky.partitioning.linger.ms'] = Math.min(
      STICKY_LINGER_MS_MAX,
      Math.trunc(2 * settings[LINGER]),
    );
  }
  const refresh = settings['topic.metadata.refresh.interval.ms'];
  if (!isSet('metadata.max.age.ms') && refresh > 0) settings['metadata.max.age.ms'] = 3 * refresh;
  if (!isSet('connections.max.idle.ms') && AZURE_HOST.test(settings['metadata.broker.list']))
    settings['connections.max.idle.ms'] = AZURE_IDLE_MS;
  if (!isSet('allow.auto.create.topics')) settings['allow.auto.create.topics'] = true;
  if (settings.debug !== '') settings.log_level = LOG_DEBUG;
}

function checkReconnectBackoff(settings: GlobalSettings): string | undefined {
  if (settings['reconnect.backoff.ms'] <= settings['reconnect.backoff.max.ms']) return undefined;
  return '`reconnect.backoff.ms` may not exceed `reconnect.backoff.max.ms`';
}

function capRetryBackoff(settings: GlobalSettings): string[] {
  const max = settings['retry.backoff.max.ms'];
  if (settings['retry.backoff.ms'] <= max) return [];
  settings['retry.backoff.ms'] = max;
  return [`\`retry.backoff.ms\` exceeds \`retry.backoff.max.ms\`, so every retry waits ${max} ms`];
}

function topicSettings(
  conf: Pick<ResolvedConf, 'settings' | 'explicit'>,
  topic: TopicConfState,
): TopicSettings | string {
  const global = conf.settings;
  const settings = topic.values.settings() as TopicSettings;
  if (settings['compression.codec'] === 'inherit')
    settings['compression.codec'] = global['compression.codec'];
  if (global['enable.idempotence'] === 'true' && settings['request.required.acks'] !== -1)
    return '`enable.idempotence` needs `acks=all`';
  if (global[SPOOL] !== '' && !topic.values.names().includes('message.timeout.ms'))
    settings['message.timeout.ms'] = 0;
  if (global['transactional.id'] !== '') {
    const limit = global['transaction.timeout.ms'];
    if (!topic.values.names().includes('message.timeout.ms'))
      settings['message.timeout.ms'] = limit;
    if (settings['message.timeout.ms'] > limit)
      return '`message.timeout.ms` may not exceed `transaction.timeout.ms`';
  }
  if (expiresLingering(global, settings) && conf.explicit.includes(LINGER))
    return '`message.timeout.ms` must exceed `linger.ms`';
  return settings;
}

function expiresLingering(global: GlobalSettings, topic: TopicSettings): boolean {
  return topic['message.timeout.ms'] !== 0 && topic['message.timeout.ms'] <= global[LINGER];
}

function discardNotes(state: ConfState): string[] {
  const setAgain = state.defaultTopic?.values.names() ?? [];
  return state.discarded
    .filter((name) => !setAgain.includes(name))
    .map((name) => `Property "${name}" was discarded by rd_kafka_conf_set_default_topic_conf`);
}

/** The snapshot that a producer runs with, or the text of a conflict. Null means all defaults. */
export function resolveConf(
  conf: rd_kafka_conf_t | null,
  call = 'rd_kafka_new',
): ResolvedConf | string {
  const state = conf === null ? new ConfState() : confs.unwrap(call, 'conf', conf);
  const settings = state.values.settings() as GlobalSettings;
  const explicit = state.values.names();
  const isSet: IsSet = (name) => explicit.includes(name);
  const conflict =
    checkSpool(settings) ??
    applyTransactions(settings, isSet) ??
    applyIdempotence(settings, isSet) ??
    applySasl(settings, state) ??
    checkReconnectBackoff(settings);
  if (conflict !== undefined) return conflict;
  applyDerivedDefaults(settings, isSet);

  const defaultTopic = state.defaultTopic?.copy() ?? new TopicConfState();
  const topic = topicSettings({ settings, explicit }, defaultTopic);
  if (typeof topic === 'string') return topic;
  if (expiresLingering(settings, topic)) settings[LINGER] = topic['message.timeout.ms'] - 0.1;

  const notes = [
    ...state.values.notes(),
    ...defaultTopic.values.notes(),
    ...discardNotes(state),
    ...capRetryBackoff(settings),
    ...spoolNotes(settings, isSet),
    ...eventNotes(settings, state),
    ...securityNotes(settings, state),
  ];
  return Object.freeze({
    settings: Object.freeze(settings),
    explicit,
    given: state.copy(),
    defaultTopic,
    callbacks: Object.freeze({ ...state.callbacks }),
    certificates: state.certificates,
    saslQueue: settings.enable_sasl_queue,
    opaque: state.opaque,
    notes,
  });
}

/**
 * The snapshot that a topic runs with, or the text of a conflict. Null means the default conf.
 * If `earlier` was made from the same properties, the result shares its `settings`.
 */
export function resolveTopicConf(
  resolved: ResolvedConf,
  conf: rd_kafka_topic_conf_t | null,
  earlier?: ResolvedTopicConf | null,
): ResolvedTopicConf | string {
  const topic =
    conf === null ? resolved.defaultTopic : topicConfs.unwrap('rd_kafka_topic_new', 'conf', conf);
  const { values, opaque, partitioner } = topic;
  // One of the notes depends on whether there is a partitioner.
  if (conf !== null && earlier?.given?.equals(values) && !earlier.partitioner === !partitioner)
    return {
      settings: earlier.settings,
      given: earlier.given,
      opaque,
      partitioner,
      notes: earlier.notes,
    };
  const settings = topicSettings(resolved, topic);
  if (typeof settings === 'string') return settings;
  const lost = resolved.defaultTopic
    .lostTo(topic)
    .map(
      (name) => `Property "${name}" of the global conf does not apply to a topic with its own conf`,
    );
  return {
    settings: Object.freeze(settings),
    given: conf === null ? null : values.copy(),
    opaque,
    partitioner,
    // The default conf's notes were given with the producer's.
    notes: conf === null ? [] : [...values.notes(), ...lost],
  };
}

/** Whether the conf asks for events of this type. */
export function enablesEvent(conf: ResolvedConf, type: EventType): boolean {
  return (conf.settings.enabled_events & type) !== 0;
}
