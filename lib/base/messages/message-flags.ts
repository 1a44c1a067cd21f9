// Const enums, so that hot code sees literals.

/** The `RD_KAFKA_MSG_F_*` bits. */
export const enum MessageFlag {
  Free = 1,
  Copy = 2,
  Block = 4,
  Partition = 8,
}

/** Partition numbers that are not partitions. */
export const enum NoPartition {
  Unassigned = -1,
  /** A partitioner failed. No topic has this partition, so the message fails alone. */
  Invalid = -0x80000000,
}
