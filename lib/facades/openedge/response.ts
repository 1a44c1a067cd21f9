import * as k from '../../index';
import type { Failure } from '../../channel/failure';

/** Filled in when the record's delivery report arrives. Null stands for ABL's unknown value. */
export interface ISendResponse {
  readonly Topic: string;
  readonly Completed: boolean;
  readonly Success: boolean | null;
  readonly PartitionId: number | null;
  readonly Offset: number | null;
  readonly Timestamp: number | null;
  readonly ErrorCode: k.rd_kafka_resp_err_t | null;
  readonly ErrorMessage: string | null;
}

/** @internal */
export function openResponse(Topic: string): ISendResponse {
  return {
    Topic,
    Completed: false,
    Success: null,
    PartitionId: null,
    Offset: null,
    Timestamp: null,
    ErrorCode: null,
    ErrorMessage: null,
  };
}

/** @internal */
export function completeAsDelivered(response: ISendResponse, report: k.rd_kafka_message_t): void {
  Object.assign(response, {
    Completed: true,
    Success: true,
    PartitionId: report.partition,
    Offset: report.offset < 0 ? null : report.offset,
    Timestamp: k.rd_kafka_message_timestamp(report),
  });
}

/** @internal `onRead` is called once, when the program first reads a field that shows the failure. */
export function completeAsFailed(
  response: ISendResponse,
  { code, text }: Failure,
  onRead: () => void,
): void {
  const fields = { Success: false, ErrorCode: code, ErrorMessage: text };
  let isRead = false;
  Object.assign(response, { Completed: true });
  for (const [name, value] of Object.entries(fields)) {
    Object.defineProperty(response, name, {
      get() {
        if (!isRead) onRead();
        isRead = true;
        return value;
      },
    });
  }
}
