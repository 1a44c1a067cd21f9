// The memory layouts and numbers that both TypeScript and C++ know.

export type FieldType = 'double' | 'int32' | 'atomic' | 'int16' | 'uint16';
export type Field = readonly [name: string, type: FieldType, comment?: string];
export type Constant = readonly [name: string, value: number, comment?: string];

export interface SharedStruct {
  readonly name: string;
  readonly comment: string;
  readonly fields: readonly Field[];
  readonly constants?: readonly Constant[];
  /** Of the constants, in C++. */
  readonly constantType?: FieldType;
}

export interface SharedEnum {
  readonly name: string;
  readonly comment: string;
  readonly members: readonly string[];
}

export const STRUCTS: readonly SharedStruct[] = [
  {
    name: 'Ticket',
    comment: 'Kept with each record in a batch: which handle sent it, and how to report it.',
    fields: [
      ['token', 'double', 'The opaque if that is a number, or else a slot.'],
      ['enqueued_after', 'int32', "Microseconds after its batch's first record."],
      ['sender', 'uint16'],
      ['flags', 'uint16'],
    ],
    constantType: 'uint16',
    constants: [
      ['ReportFailure', 1],
      ['ReportSuccess', 2],
      ['ToOwner', 4],
      [
        'TokenIsSlot',
        8,
        'The token is a slot, which its handle must vacate even without a report.',
      ],
      ['PayloadIsHeld', 16, 'JavaScript holds the payload, so the report needs no copy.'],
      ['AskPartitioner', 32, "The message waits for its handle's partitioner callback."],
      ['Awaited', 64, 'A promise waits for its report.'],
      ['NoPromise', 128, 'With `Awaited`: only an interceptor waits for its report.'],
      ['OpaqueIsNull', 256],
      ['OpaqueIsUndefined', 512],
      ['NoCallback', 1024, 'With `NoPromise`: no callback or event gets its report either.'],
      ['NoContents', 2048, 'If it succeeds, its report needs no key, payload or headers.'],
      ['Foreign', 0x4000, "In a pack: another handle's message, or one that wants no report."],
      ['Blameless', 0x8000, "In a pack: the message failed for another record's fault."],
    ],
  },
  {
    name: 'RecordSummary',
    comment: 'What a report without contents still tells of its record.',
    fields: [
      ['key_bytes', 'int32'],
      ['value_bytes', 'int32'],
      ['timestamp_delta', 'int32'],
    ],
  },
  {
    name: 'Entry',
    comment: 'A message in a ring. Its value, key and headers follow, padded to eight bytes.',
    fields: [
      ['token', 'double'],
      ['timestamp_ms', 'double', '0 is now. A fraction is dropped, so 0.5 is the epoch.'],
      ['written_at_ms', 'double', "On the core's clock. Set only under a steady lease."],
      ['topic', 'int32'],
      ['partition', 'int32'],
      ['ticket_flags', 'uint16'],
      ['value_length', 'int16'],
      ['key_length', 'int16'],
      ['header_bytes', 'uint16', 'In wire format, their count first. 0 for none.'],
    ],
    constants: [
      ['Null', -1, 'As a length: the value or key is null.'],
      ['Text', -2, 'As a length: a string that is passed as an argument of `submit`.'],
      ['ContentBytesMax', 8192, 'Larger content is passed as arguments of `submit`.'],
      ['SlotBytes', 8256, 'Room for the largest entry.'],
    ],
  },
  {
    name: 'RingControl',
    comment: "The state of a handle's ring.",
    fields: [
      ['tail', 'atomic', 'Where the next entry goes, or 0 without a lease.'],
      ['written', 'int32', 'How many entries the lease has had. The handle counts them.'],
      ['end', 'atomic', 'Entries may reach this position.'],
      ['written_max', 'atomic'],
      ['content_bytes_max', 'int32'],
      ['is_steady', 'int32', '1 if sweeps are so far apart that each entry needs its own time.'],
      ['topics_revision', 'int32', '`Topics::revision` when the last entry was accepted.'],
      [
        'partition_count',
        'int32',
        "Of the last entry's topic, or 0 if no lease may cover that topic.",
      ],
      ['bytes_wanted', 'atomic', 'The size that the ring should have.'],
      ['submitted_at', 'int32', 'The position of the entry that `submit` accepts or refuses.'],
      ['value_length', 'int32', 'This and the next two describe the arguments of `submit`.'],
      ['key_length', 'int32'],
      ['header_bytes', 'int32'],
      ['error', 'int32', 'Why the submitted entry was refused, or 0.'],
    ],
  },
  {
    name: 'Pending',
    comment: 'What waits for a handle, so that an idle poll needs no native call.',
    fields: [
      ['events', 'atomic'],
      ['spent_slots', 'atomic'],
    ],
  },
  {
    name: 'Descriptor',
    comment: 'One batch of a pack of reports.',
    fields: [
      ['tickets_at', 'double'],
      ['count', 'double'],
      ['topic', 'double'],
      ['partition', 'double'],
      ['error', 'double'],
      ['persisted', 'double'],
      ['base_offset', 'double'],
      ['append_time', 'double'],
      ['broker_id', 'double'],
      ['base_timestamp', 'double'],
      ['settled_after_micros', 'double'],
      ['load_messages', 'double'],
      ['load_bytes', 'double'],
      ['records_at', 'double'],
      ['has_contents', 'double', '0 if a `RecordSummary` stands in for each record.'],
      ['detail_at', 'double'],
      ['detail_bytes', 'double'],
      ['common_flags', 'double', 'Of every ticket, or -1 if they may differ.'],
    ],
  },
];

const NOTICE_KINDS = [
  'Log',
  'Error',
  'Statistics',
  'Throttle',
  'TokenRefresh',
  'Certificates',
  'RequestSent',
  'ResponseReceived',
  'BrokerState',
];

const bitsOf = (...kinds: string[]): number =>
  kinds.reduce((bits, kind) => bits | (1 << NOTICE_KINDS.indexOf(kind)), 0);

export const ENUMS: readonly SharedEnum[] = [
  {
    name: 'NoticeKind',
    comment: 'The kinds of event other than delivery reports.',
    members: NOTICE_KINDS,
  },
  {
    name: 'TransactionCall',
    comment: 'The transactional calls.',
    members: ['Init', 'Begin', 'SendOffsets', 'Commit', 'Abort'],
  },
  {
    name: 'TransactionErrorKind',
    comment: 'What a failed transactional call asks of its caller.',
    members: ['Plain', 'Retriable', 'RequiresAbort', 'Fatal'],
  },
];

/** How much may wait for a handle that does not read its events, in the core or on an event queue. */
export const EVENT_LIMITS: readonly Constant[] = [
  ['NoticesMax', 10_000, 'Past this count, a droppable notice is dropped.'],
  ['StatisticsBytesMax', 16 << 20, 'Past this much of their text, statistics are dropped.'],
  [
    'LogLikeKinds',
    bitsOf('Log', 'RequestSent', 'ResponseReceived', 'BrokerState'),
    'A bit for each `NoticeKind` that no poll counts.',
  ],
];
