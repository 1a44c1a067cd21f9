/** What reached a broker. */
export interface Received {
  records: number;
  /** The size of the record batches, where the broker counts it. */
  batchBytes?: number;
}

/** A broker, for the length of one run. */
export interface Destination {
  brokers: string;
  topic: string;
  /** Empty without TLS. */
  caFile: string;
  /** Makes a stalled broker read again. */
  resume?(): void;
  /** Ends the run. */
  finish(): Promise<Received>;
}
