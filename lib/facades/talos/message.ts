import * as k from '../../index';
import { ProducerError, refusal } from '../../channel/failure';
import { type Data, sizeOf } from '../../channel/message';
import { checkArray, checkData, checkObject, checkText, invalid } from '../common/checks';

/** One message to send. */
export interface Message {
  readonly message: Data;
  /** Picks the partition, and becomes the record's key. */
  readonly partitionKey?: string | null;
}

/** Why messages failed, or why the producer did not become ready. */
export class GalaxyTalosException extends ProducerError {}

/** The producer is not ready yet, or has been shut down. */
export class ProducerNotActiveException extends ProducerError {
  constructor(text: string) {
    super(refusal(k.RD_KAFKA_RESP_ERR__STATE, text));
  }
}

/** How some messages of one partition ended. */
export interface UserMessageResult {
  readonly partitionId: number;
  /** The objects that were added, in order. */
  readonly messageList: Message[];
  /** Null in `onSuccess`. */
  readonly cause: GalaxyTalosException | null;
}

/** Each may return a promise, and runs until that settles. */
export interface UserMessageCallback {
  onSuccess(result: UserMessageResult): unknown;
  onError(result: UserMessageResult & { readonly cause: GalaxyTalosException }): unknown;
}

/** @internal */
export interface CheckedMessage {
  readonly original: Message;
  readonly key: string | null;
  readonly value: Data | null;
  readonly size: number;
}

const FIELDS = ['message', 'partitionKey'];

/** @internal */
export function checkMessages(messageList: unknown): CheckedMessage[] {
  return checkArray('messageList', messageList).map((original, index) => {
    const name = `messageList[${index}]`;
    const { message, partitionKey } = checkObject(name, original, FIELDS);
    if (message == null) throw invalid(`${name}.message`, 'a Uint8Array or a string', message);
    const value = checkData(`${name}.message`, message);
    const key = partitionKey == null ? null : checkText(`${name}.partitionKey`, partitionKey);
    return { original: original as Message, key, value, size: sizeOf(value) };
  });
}
