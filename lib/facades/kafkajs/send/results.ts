import * as k from '../../../index';
import type { RecordMetadata } from '../messages/records';

function appendTimeOf(report: k.rd_kafka_message_t): number {
  const type = k.cell<k.rd_kafka_timestamp_type_t>();
  const time = k.rd_kafka_message_timestamp(report, type);
  return type.value === k.RD_KAFKA_TIMESTAMP_LOG_APPEND_TIME ? time : -1;
}

/** @internal What a call gives for the delivered messages of one topic, by partition. */
export function resultsOf(
  topicName: string,
  reports: readonly k.rd_kafka_message_t[],
): RecordMetadata[] {
  // By partition. A partition's messages are stored in their order, so its first has the base offset.
  const firstReports: (k.rd_kafka_message_t | undefined)[] = [];
  for (const report of reports) firstReports[report.partition] ??= report;
  return firstReports
    .filter((report) => report !== undefined)
    .map((report) => ({
      topicName,
      partition: report.partition,
      errorCode: 0,
      baseOffset: String(Math.max(-1, report.offset)),
      logAppendTime: String(appendTimeOf(report)),
    }));
}
