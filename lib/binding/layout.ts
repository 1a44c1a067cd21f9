// Generated from scripts/generate/layout-table.ts by `npm run generate`. Do not edit.
/* eslint-disable @typescript-eslint/no-duplicate-enum-values -- Their units differ. */

/** Kept with each record in a batch: which handle sent it, and how to report it. */
export const enum Ticket {
  /** Its size. */
  Bytes = 16,
  ReportFailure = 1,
  ReportSuccess = 2,
  ToOwner = 4,
  /** The token is a slot, which its handle must vacate even without a report. */
  TokenIsSlot = 8,
  /** JavaScript holds the payload, so the report needs no copy. */
  PayloadIsHeld = 16,
  /** The message waits for its handle's partitioner callback. */
  AskPartitioner = 32,
  /** A promise waits for its report. */
  Awaited = 64,
  /** With `Awaited`: only an interceptor waits for its report. */
  NoPromise = 128,
  OpaqueIsNull = 256,
  OpaqueIsUndefined = 512,
  /** With `NoPromise`: no callback or event gets its report either. */
  NoCallback = 1024,
  /** If it succeeds, its report needs no key, payload or headers. */
  NoContents = 2048,
  /** In a pack: another handle's message, or one that wants no report. */
  Foreign = 16384,
  /** In a pack: the message failed for another record's fault. */
  Blameless = 32768,
}

/** Each field's index in an array of its own type. */
export const enum TicketField {
  /** The opaque if that is a number, or else a slot. */
  Token = 0,
  /** Microseconds after its batch's first record. */
  EnqueuedAfter = 2,
  Sender = 6,
  Flags = 7,
}

/** What a report without contents still tells of its record. */
export const enum RecordSummary {
  /** Its size. */
  Bytes = 12,
}

/** Each field's index in an array of its own type. */
export const enum RecordSummaryField {
  KeyBytes = 0,
  ValueBytes = 1,
  TimestampDelta = 2,
}

/** A message in a ring. Its value, key and headers follow, padded to eight bytes. */
export const enum Entry {
  /** Its size. */
  Bytes = 40,
  /** As a length: the value or key is null. */
  Null = -1,
  /** As a length: a string that is passed as an argument of `submit`. */
  Text = -2,
  /** Larger content is passed as arguments of `submit`. */
  ContentBytesMax = 8192,
  /** Room for the largest entry. */
  SlotBytes = 8256,
}

/** Each field's index in an array of its own type. */
export const enum EntryField {
  Token = 0,
  /** 0 is now. A fraction is dropped, so 0.5 is the epoch. */
  TimestampMs = 1,
  /** On the core's clock. Set only under a steady lease. */
  WrittenAtMs = 2,
  Topic = 6,
  Partition = 7,
  TicketFlags = 16,
  ValueLength = 17,
  KeyLength = 18,
  /** In wire format, their count first. 0 for none. */
  HeaderBytes = 19,
}

/** The state of a handle's ring. */
export const enum RingControl {
  /** Its size. */
  Bytes = 56,
}

/** Each field's index in an array of its own type. */
export const enum RingControlField {
  /** Where the next entry goes, or 0 without a lease. */
  Tail = 0,
  /** How many entries the lease has had. The handle counts them. */
  Written = 1,
  /** Entries may reach this position. */
  End = 2,
  WrittenMax = 3,
  ContentBytesMax = 4,
  /** 1 if sweeps are so far apart that each entry needs its own time. */
  IsSteady = 5,
  /** `Topics::revision` when the last entry was accepted. */
  TopicsRevision = 6,
  /** Of the last entry's topic, or 0 if no lease may cover that topic. */
  PartitionCount = 7,
  /** The size that the ring should have. */
  BytesWanted = 8,
  /** The position of the entry that `submit` accepts or refuses. */
  SubmittedAt = 9,
  /** This and the next two describe the arguments of `submit`. */
  ValueLength = 10,
  KeyLength = 11,
  HeaderBytes = 12,
  /** Why the submitted entry was refused, or 0. */
  Error = 13,
}

/** What waits for a handle, so that an idle poll needs no native call. */
export const enum Pending {
  /** Its size. */
  Bytes = 8,
}

/** Each field's index in an array of its own type. */
export const enum PendingField {
  Events = 0,
  SpentSlots = 1,
}

/** One batch of a pack of reports. */
export const enum Descriptor {
  /** Its size. */
  Bytes = 144,
}

/** Each field's index in an array of its own type. */
export const enum DescriptorField {
  TicketsAt = 0,
  Count = 1,
  Topic = 2,
  Partition = 3,
  Error = 4,
  Persisted = 5,
  BaseOffset = 6,
  AppendTime = 7,
  BrokerId = 8,
  BaseTimestamp = 9,
  SettledAfterMicros = 10,
  LoadMessages = 11,
  LoadBytes = 12,
  RecordsAt = 13,
  /** 0 if a `RecordSummary` stands in for each record. */
  HasContents = 14,
  DetailAt = 15,
  DetailBytes = 16,
  /** Of every ticket, or -1 if they may differ. */
  CommonFlags = 17,
}

/** The kinds of event other than delivery reports. */
export const enum NoticeKind {
  Log,
  Error,
  Statistics,
  Throttle,
  TokenRefresh,
  Certificates,
  RequestSent,
  ResponseReceived,
  BrokerState,
}

/** The transactional calls. */
export const enum TransactionCall {
  Init,
  Begin,
  SendOffsets,
  Commit,
  Abort,
}

/** What a failed transactional call asks of its caller. */
export const enum TransactionErrorKind {
  Plain,
  Retriable,
  RequiresAbort,
  Fatal,
}

/** How much may wait for a handle that does not read its events. */
export const enum EventLimit {
  /** Past this count, a droppable notice is dropped. */
  NoticesMax = 10000,
  /** Past this much of their text, statistics are dropped. */
  StatisticsBytesMax = 16777216,
  /** A bit for each `NoticeKind` that no poll counts. */
  LogLikeKinds = 449,
}
