import { inspect } from 'node:util';
import { OpaqueType } from '../../base/calls/opaque';
import type { ConfState, TopicConfState } from './state';

/** The properties and callbacks of a producer. Calls that take one copy it. */
export class rd_kafka_conf_t {
  declare private readonly brand: never;

  /** The properties that were set, with secrets hidden. */
  toJSON(): Record<string, string | number | boolean> {
    const state = confs.peek(this);
    return { ...state?.defaultTopic?.values.redacted(), ...state?.values.redacted() };
  }

  /** @internal */
  [inspect.custom](): string {
    return `rd_kafka_conf_t ${inspect(this.toJSON())}`;
  }
}

/** @internal */
export const confs = new OpaqueType<rd_kafka_conf_t, ConfState>('rd_kafka_conf_t');

/** The properties of a topic. Calls that take one copy it. */
export class rd_kafka_topic_conf_t {
  declare private readonly brand: never;

  /** The properties that were set. */
  toJSON(): Record<string, string | number | boolean> {
    return topicConfs.peek(this)?.values.redacted() ?? {};
  }

  /** @internal */
  [inspect.custom](): string {
    return `rd_kafka_topic_conf_t ${inspect(this.toJSON())}`;
  }
}

/** @internal */
export const topicConfs = new OpaqueType<rd_kafka_topic_conf_t, TopicConfState>(
  'rd_kafka_topic_conf_t',
);
