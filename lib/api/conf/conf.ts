import {
  checkArray,
  checkErrstr,
  checkInt32,
  checkSink,
  checkString,
  outOfRange,
  type TextSink,
} from '../../base/calls/arguments';
import type { Cell, Out } from '../../base/calls/cell';
import {
  checkSetArguments,
  dumpProperties,
  getProperty,
  type rd_kafka_conf_res_t,
  report,
} from '../../conf/state/access';
import { ConfChains } from '../../conf/interceptors/conf-chains';
import {
  confs,
  rd_kafka_conf_t,
  rd_kafka_topic_conf_t,
  topicConfs,
} from '../../conf/state/conf-handles';
import { loadProperties } from '../../conf/files/properties-file';
import { propertyReference } from '../../conf/properties/reference';
import { ConfState, type TopicConfState } from '../../conf/state/state';

// Asking twice for a conf's default topic conf gives the same object.
const defaultTopicConfs = new WeakMap<TopicConfState, rd_kafka_topic_conf_t>();

/** Makes a conf with every property at its default. */
export function rd_kafka_conf_new(): rd_kafka_conf_t {
  return confs.wrap(new rd_kafka_conf_t(), new ConfState());
}

/** Ends a conf's use. Producers made from it are not affected. */
export function rd_kafka_conf_destroy(conf: rd_kafka_conf_t): void {
  const state = confs.peek(conf);
  confs.destroy('rd_kafka_conf_destroy', 'conf', conf);
  if (state) ConfChains.of(state).endUse();
}

function duplicate(
  conf: rd_kafka_conf_t,
  state: ConfState,
  prefixes: string[] | null,
): rd_kafka_conf_t {
  const copy = confs.wrap(new rd_kafka_conf_t(), state.copy(prefixes ?? []));
  ConfChains.of(state).on_conf_dup.run((method, opaque) =>
    method(copy, conf, prefixes?.length ?? 0, prefixes, opaque),
  );
  return copy;
}

/** Copies a conf, with its callbacks, opaque and default topic conf, and without its interceptors. */
export function rd_kafka_conf_dup(conf: rd_kafka_conf_t): rd_kafka_conf_t {
  return duplicate(conf, confs.unwrap('rd_kafka_conf_dup', 'conf', conf), null);
}

/** Copies a conf, except the properties whose names start with one of the filters. */
export function rd_kafka_conf_dup_filter(
  conf: rd_kafka_conf_t,
  filter_cnt: number,
  filter: readonly string[] | null,
): rd_kafka_conf_t {
  const call = 'rd_kafka_conf_dup_filter';
  const state = confs.unwrap(call, 'conf', conf);
  const prefixes = Array.from(checkArray(call, 'filter', filter ?? [], filter_cnt), (prefix) =>
    checkString(call, 'each filter', prefix),
  );
  return duplicate(conf, state, prefixes);
}

/**
 * Sets a global property, or a topic property of the default topic conf. On failure the old value
 * stays and `errstr` says why.
 */
export function rd_kafka_conf_set(
  conf: rd_kafka_conf_t,
  name: string,
  value: string | null,
  errstr: Out<string> | null,
  errstr_size?: number,
): rd_kafka_conf_res_t {
  const call = 'rd_kafka_conf_set';
  const state = confs.unwrap(call, 'conf', conf);
  checkSetArguments(call, name, value, errstr, errstr_size);
  const failure = ConfChains.of(state).set(conf, name, value, () => state.set(name, value));
  return report(failure, errstr, errstr_size);
}

/**
 * Sets every property in a UTF-8 file of `name=value` lines, or none of them. On failure `errstr`
 * names the line. A file that cannot be read gives `RD_KAFKA_CONF_INVALID`.
 */
export function rd_kafka_conf_load(
  conf: rd_kafka_conf_t,
  path: string,
  errstr: Out<string> | null,
  errstr_size?: number,
): rd_kafka_conf_res_t {
  const call = 'rd_kafka_conf_load';
  const state = confs.unwrap(call, 'conf', conf);
  checkString(call, 'path', path);
  checkErrstr(call, errstr, errstr_size);
  return report(loadProperties(state, path), errstr, errstr_size);
}

/**
 * Reads a property as text, secrets included. A `dest_size` above 0 limits the text, and gets the
 * full size in bytes with a terminator. A string that is empty gives `RD_KAFKA_CONF_UNKNOWN`,
 * as do topic properties until there is a default topic conf.
 */
export function rd_kafka_conf_get(
  conf: rd_kafka_conf_t,
  name: string,
  dest: Out<string> | null,
  dest_size: Cell<number | undefined> | null = null,
): rd_kafka_conf_res_t {
  const call = 'rd_kafka_conf_get';
  const { values, defaultTopic } = confs.unwrap(call, 'conf', conf);
  const sources = defaultTopic ? [values, defaultTopic.values] : [values];
  return getProperty(call, sources, name, dest, dest_size);
}

/** Lists global names and values in turn, secrets included. `cntp` gets the array's length. */
export function rd_kafka_conf_dump(conf: rd_kafka_conf_t, cntp: Out<number>): string[] {
  const call = 'rd_kafka_conf_dump';
  return dumpProperties(call, confs.unwrap(call, 'conf', conf).values, cntp);
}

/** Does nothing: a dump is an ordinary array. */
export function rd_kafka_conf_dump_free(arr: readonly string[], cnt: number): void {
  checkArray('rd_kafka_conf_dump_free', 'arr', arr, cnt);
}

/** Writes the table of all properties, in Markdown. */
export function rd_kafka_conf_properties_show(fp: TextSink): void {
  checkSink('rd_kafka_conf_properties_show', 'fp', fp).write(propertyReference());
}

/** Sets the value that callbacks get and `rd_kafka_opaque` returns. */
export function rd_kafka_conf_set_opaque(conf: rd_kafka_conf_t, opaque: unknown): void {
  confs.unwrap('rd_kafka_conf_set_opaque', 'conf', conf).opaque = opaque;
}

/** Chooses which `RD_KAFKA_EVENT_*` kinds are queued as events. */
export function rd_kafka_conf_set_events(conf: rd_kafka_conf_t, events: number): void {
  const call = 'rd_kafka_conf_set_events';
  const failure = confs
    .unwrap(call, 'conf', conf)
    .set('enabled_events', String(checkInt32(call, 'events', events)));
  if (failure) throw outOfRange(call, 'events', 'a set of RD_KAFKA_EVENT_* bits', events);
}

/**
 * Makes a copy of `tconf` the conf of topics that are given none. Topic properties set on `conf`
 * before are discarded, and `rd_kafka_new` warns of that.
 */
export function rd_kafka_conf_set_default_topic_conf(
  conf: rd_kafka_conf_t,
  tconf: rd_kafka_topic_conf_t,
): void {
  const call = 'rd_kafka_conf_set_default_topic_conf';
  const state = confs.unwrap(call, 'conf', conf);
  const replacement = topicConfs.unwrap(call, 'tconf', tconf);
  if (replacement === state.defaultTopic) return;
  state.discarded = [
    ...new Set([...state.discarded, ...(state.defaultTopic?.lostTo(replacement) ?? [])]),
  ];
  state.defaultTopic = replacement.copy();
}

/** The conf's own default topic conf, which may be edited in place, or `null` if it has none. */
export function rd_kafka_conf_get_default_topic_conf(
  conf: rd_kafka_conf_t,
): rd_kafka_topic_conf_t | null {
  const { defaultTopic } = confs.unwrap('rd_kafka_conf_get_default_topic_conf', 'conf', conf);
  if (!defaultTopic) return null;
  const handle = defaultTopicConfs.get(defaultTopic) ?? new rd_kafka_topic_conf_t();
  defaultTopicConfs.set(defaultTopic, handle);
  return topicConfs.wrap(handle, defaultTopic);
}
