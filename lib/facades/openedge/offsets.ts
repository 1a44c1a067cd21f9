// A consumer's position, and the consumer that it belongs to.
import * as k from '../../index';
import {
  checkArray,
  checkInteger,
  checkObject,
  checkText,
  checkTopic,
  invalid,
} from '../common/checks';

/** Where a consumer goes on in one partition. */
export class TopicPartitionOffset {
  readonly TopicName: string;
  readonly PartitionId: number;
  /** The next offset to consume: one past the last that was processed. */
  readonly Offset: number;

  constructor(TopicName: string, PartitionId: number, Offset: number | bigint) {
    this.TopicName = checkTopic('TopicName', TopicName);
    this.PartitionId = checkInteger('PartitionId', PartitionId, 0);
    const offset = typeof Offset === 'bigint' ? Number(Offset) : Offset;
    this.Offset = checkInteger('Offset', offset, 0, Number.MAX_SAFE_INTEGER);
    Object.freeze(this);
  }
}

/** What a transaction needs to know of a consumer, of any library. */
export interface IConsumer {
  readonly GroupId: string;
  /** Must have `isolation.level=read_committed` and `enable.auto.commit=false`. */
  readonly conf: Readonly<Record<string, unknown>>;
  /** With `MemberId`, lets the broker refuse a consumer that has lost its partitions. */
  readonly GenerationId?: number;
  readonly MemberId?: string;
  readonly GroupInstanceId?: string | null;
}

// With any other value, a consumer reads aborted records or commits outside the transaction.
const REQUIRED = { 'isolation.level': 'read_committed', 'enable.auto.commit': 'false' };

/** @internal */
export function groupMetadataOf(consumer: IConsumer): k.rd_kafka_consumer_group_metadata_t {
  // A consumer may well be iterable, which `checkObject` refuses.
  if (Object(consumer) !== consumer) throw invalid('consumer', 'an IConsumer', consumer);
  const conf = checkObject('consumer.conf', consumer.conf);
  for (const [property, value] of Object.entries(REQUIRED)) {
    if (String(conf[property]).trim().toLowerCase() !== value)
      throw new TypeError(`consumer.conf must have ${property}=${value}`);
  }
  const { GroupId, GenerationId = -1, MemberId = '', GroupInstanceId = null } = consumer;
  return k.rd_kafka_consumer_group_metadata_new_with_genid(
    checkText('consumer.GroupId', GroupId),
    checkInteger('consumer.GenerationId', GenerationId, -1),
    MemberId === '' ? '' : checkText('consumer.MemberId', MemberId),
    GroupInstanceId === null ? null : checkText('consumer.GroupInstanceId', GroupInstanceId),
  );
}

/** @internal */
export function partitionListOf(offsets: unknown): k.rd_kafka_topic_partition_list_t {
  const given = checkArray('offsets', offsets);
  if (given.length === 0) throw new RangeError('offsets must not be empty');
  const list = k.rd_kafka_topic_partition_list_new(given.length);
  const seen = new Set<string>();
  for (const offset of given) {
    if (!(offset instanceof TopicPartitionOffset))
      throw invalid('Each offset', 'a TopicPartitionOffset', offset);
    const { TopicName, PartitionId, Offset } = offset;
    const partition = `partition ${PartitionId} of "${TopicName}"`;
    if (seen.has(partition)) throw new RangeError(`offsets has ${partition} twice`);
    seen.add(partition);
    k.rd_kafka_topic_partition_list_add(list, TopicName, PartitionId).offset = Offset;
  }
  return list;
}
