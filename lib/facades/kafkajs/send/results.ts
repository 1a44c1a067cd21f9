import * as k from '../../../index';
import type { MessageGroup } from '../../../channel/message-group';
import type { RecordMetadata } from '../messages/records';

function appendTimeOf(report: k.rd_kafka_message_t): number {
  const type = k.cell<k.rd_kafka_timestamp_type_t>();
  const time = k.rd_kafka_message_timestamp(report, type);
  return type.value === k.RD_KAFKA_TIMESTAMP_LOG_APPEND_TIME ? time : -1;
}

/** @internal What a call gives for the delivered messages of one topic, by partition. */
export function resultsOf(topicName: string, { firstReports }: MessageGroup): RecordMetadata[] {
  return Array.from(firstReports, ([partition, report]) => ({
    topicName,
    partition,
    errorCode: 0,
    baseOffset: String(Math.max(-1, report.offset)),
    logAppendTime: String(appendTimeOf(report)),
  })).sort((one, other) => one.partition - other.partition);
}
