/** A spool's numbers: those of the statistics' `spool` object, and two more fields. */
export interface rd_kafka_spool_stats_t {
  /** Messages that wait or are in flight. */
  readonly messages: number;
  /** Their keys, values and headers. */
  readonly bytes: number;
  /** The size of the spool's files. */
  readonly disk_bytes: number;
  /** `queue.spool.max.kbytes`, in bytes. */
  readonly disk_bytes_max: number;
  /** How long ago the oldest of `messages` was accepted, or 0. */
  readonly oldest_age_ms: number;
  /** Messages that are set aside. */
  readonly failed: number;
  /** Those of `messages` that earlier producers left. 0 for an attached handle. */
  readonly inherited: number;
  /** The absolute path of the spool's files. */
  readonly directory: string;
}
