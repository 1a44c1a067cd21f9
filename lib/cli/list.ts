// -L: the cluster's metadata, in kcat's layout so that scripts which read that keep working.
import * as k from '../index';
import { ANSWER_TIMEOUT_MS, Client, configure } from './client';
import type { Display } from './display';
import type { Options } from './options';

function partitionLine(partition: k.rd_kafka_metadata_partition_t): string {
  const { id, leader, replicas, isrs, err } = partition;
  const line = `    partition ${id}, leader ${leader}, replicas: ${replicas}, isrs: ${isrs}`;
  return err ? `${line}, ${k.rd_kafka_err2str(err)}` : line;
}

function topicLines({ topic, partitions, err }: k.rd_kafka_metadata_topic_t): string[] {
  const line = `  topic "${topic}" with ${partitions.length} partitions:`;
  return [err ? `${line} ${k.rd_kafka_err2str(err)}` : line, ...partitions.map(partitionLine)];
}

function describe(metadata: k.rd_kafka_metadata_t, subject: string, controller: number): string {
  const { brokers, topics, orig_broker_id, orig_broker_name } = metadata;
  return [
    `Metadata for ${subject} (from broker ${orig_broker_id}: ${orig_broker_name}):`,
    ` ${brokers.length} brokers:`,
    ...brokers.map(
      ({ id, host, port }) =>
        `  broker ${id} at ${host}:${port}${id === controller ? ' (controller)' : ''}`,
    ),
    ` ${topics.length} topics:`,
    ...topics.flatMap(topicLines),
  ].join('\n');
}

/** Prints the metadata. False if the topic that was asked for has an error. */
export async function list(options: Options, display: Display): Promise<boolean> {
  // Looking at a mistyped topic must not create it.
  const noCreation = ['-L', 'allow.auto.create.topics', 'false'] as const;
  // A properties file may name a spool, which is neither to be locked nor drained here.
  const noSpool = ['-L', 'queue.spool.directory', ''] as const;
  const conf = configure({ ...options, properties: [noCreation, ...options.properties, noSpool] });
  const client = new Client(conf, display);
  client.checkAddresses();
  const rkt = options.topic === undefined ? null : client.openTopic(options.topic);
  try {
    const timeoutMs = options.answerTimeoutMs ?? ANSWER_TIMEOUT_MS;
    const answer = k.cell<k.rd_kafka_metadata_t>();
    await k.rd_kafka_metadata_async(client.channel.rk, !rkt, rkt, answer, timeoutMs);
    if (!answer.value) throw new Error(client.describeSilence(timeoutMs));
    const controller = k.rd_kafka_controllerid(client.channel.rk, 0);
    console.log(describe(answer.value, options.topic ?? 'all topics', controller));
    return !rkt || answer.value.topics.every(({ err }) => !err);
  } finally {
    client.channel.destroy();
  }
}
