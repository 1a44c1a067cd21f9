// The numbers and memory layouts that this layer shares with native/binding. They are const enums
// so that the hot path sees literals.

/** The size of `Exchange` in port.h, rounded up. */
export const EXCHANGE_BYTES = 64;

/** The exchange's doubles. */
export const enum ExchangeDouble {
  Token = 0,
  Timestamp = 1,
}

/** The exchange's 32-bit integers. */
export const enum ExchangeInt {
  Topic = 4,
  Partition = 5,
  TicketFlags = 6,
  ValueLength = 7,
  KeyLength = 8,
  HeaderCount = 9,
  HeaderBytes = 10,
  Result = 11,
  Events = 12,
  SpentSlots = 13,
}

/** What stands in the exchange for a length that is not a count of bytes. */
export const enum Length {
  Null = -1,
  Text = -2,
}

/** The flags of a message's ticket, which travels with it and comes back in its report. */
export const enum Ticket {
  ReportFailure = 1,
  ReportSuccess = 2,
  ToOwner = 4,
  TokenIsSlot = 8,
  PayloadIsHeld = 16,
  AskPartitioner = 32,
  Awaited = 64,
  OpaqueIsNull = 256,
  OpaqueIsUndefined = 512,
  /** In a pack: another handle's message, or one that wants no report. */
  Foreign = 0x4000,
  /** In a pack: it failed for another record's fault. */
  Blameless = 0x8000,
}

/** The doubles that describe one batch of a pack. */
export const enum Descriptor {
  TicketsAt,
  Count,
  Topic,
  Partition,
  Error,
  Persisted,
  BaseOffset,
  AppendTime,
  BrokerId,
  BaseTimestamp,
  SettledAfterMicros,
  LoadMessages,
  LoadBytes,
  RecordsAt,
  DetailAt,
  DetailBytes,
  CommonFlags,
  Size,
}

/** The kinds of event other than delivery reports. */
export const enum NoticeKind {
  Log,
  Error,
  Statistics,
  Throttle,
  TokenRefresh,
  Certificates,
}

/** What a failed transactional step asks of the caller. */
export const enum TransactionErrorKind {
  Plain,
  RequiresAbort,
  Fatal,
}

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

/** The `RD_KAFKA_EVENT_*` bits that a producer can have. */
export const enum EventType {
  Report = 1,
  Log = 4,
  Error = 8,
  Statistics = 0x40,
  TokenRefresh = 0x100,
}

/** Syslog's levels. */
export const enum LogLevel {
  Error = 3,
  Warning = 4,
  Notice = 5,
  Debug = 7,
}
