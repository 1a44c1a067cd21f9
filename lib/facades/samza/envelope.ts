import type { Data } from '../../channel/message';
import { checkData, checkText, checkTopic, invalid } from '../common/checks';
import { checkPartitionKey, type PartitionKey } from './partition-key';

/** A stream of a system. The stream is the Kafka topic. */
export class SystemStream {
  readonly #system: string;
  readonly #stream: string;

  constructor(system: string, stream: string) {
    this.#system = checkText('system', system);
    this.#stream = checkTopic('stream', stream);
  }

  getSystem(): string {
    return this.#system;
  }

  getStream(): string {
    return this.#stream;
  }
}

/** A message and where it goes. */
export class OutgoingMessageEnvelope {
  readonly #systemStream: SystemStream;
  readonly #partitionKey: PartitionKey | null;
  readonly #key: Data | null;
  readonly #message: Data | null;

  /** Where only a key is given, it is the partition key too. */
  constructor(
    systemStream: SystemStream,
    ...parts:
      | [message: Data | null]
      | [key: Data | null, message: Data | null]
      | [partitionKey: PartitionKey | null, key: Data | null, message: Data | null]
  ) {
    if (!(systemStream instanceof SystemStream))
      throw invalid('systemStream', 'a SystemStream', systemStream);
    if (parts.length > 3) throw new TypeError('An envelope takes no serializer names');
    this.#systemStream = systemStream;
    this.#message = checkData('message', parts.at(-1));
    this.#key = checkData('key', parts.at(-2) ?? null);
    this.#partitionKey = checkPartitionKey(parts.length === 3 ? parts[0] : this.#key);
  }

  getSystemStream(): SystemStream {
    return this.#systemStream;
  }

  getPartitionKey(): PartitionKey | null {
    return this.#partitionKey;
  }

  getKey(): Data | null {
    return this.#key;
  }

  getMessage(): Data | null {
    return this.#message;
  }
}
