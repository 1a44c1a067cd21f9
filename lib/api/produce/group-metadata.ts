import {
  checkCell,
  checkInt32,
  checkString,
  checkStringOrNull,
  copyBytes,
} from '../../base/calls/arguments';
import type { Out } from '../../base/calls/cell';
import { newError, type rd_kafka_error_t } from '../../base/errors/error';
import { RD_KAFKA_RESP_ERR__BAD_MSG } from '../../base/errors/error-codes';
import { OpaqueType } from '../../base/calls/opaque';

/** Names the consumer whose offsets a transaction commits. */
export class rd_kafka_consumer_group_metadata_t {
  declare private readonly brand: never;
}

interface GroupMember {
  readonly group_id: string;
  readonly generation_id: number;
  readonly member_id: string;
  readonly group_instance_id: string | null;
}

/** @internal */
export const groupMembers = new OpaqueType<rd_kafka_consumer_group_metadata_t, GroupMember>(
  'rd_kafka_consumer_group_metadata_t',
);

/** Names a group alone, so the broker cannot fence a member that has lost its partitions. */
export function rd_kafka_consumer_group_metadata_new(
  group_id: string,
): rd_kafka_consumer_group_metadata_t {
  checkString('rd_kafka_consumer_group_metadata_new', 'group_id', group_id);
  return rd_kafka_consumer_group_metadata_new_with_genid(group_id, -1, '', null);
}

/** Names one member of a group in one generation, so that the broker refuses it once it is stale. */
export function rd_kafka_consumer_group_metadata_new_with_genid(
  group_id: string,
  generation_id: number,
  member_id: string,
  group_instance_id: string | null,
): rd_kafka_consumer_group_metadata_t {
  const call = 'rd_kafka_consumer_group_metadata_new_with_genid';
  return groupMembers.wrap(new rd_kafka_consumer_group_metadata_t(), {
    group_id: checkString(call, 'group_id', group_id),
    generation_id: checkInt32(call, 'generation_id', generation_id),
    member_id: checkString(call, 'member_id', member_id),
    group_instance_id: checkStringOrNull(call, 'group_instance_id', group_instance_id),
  });
}

/** Ends the object's use. */
export function rd_kafka_consumer_group_metadata_destroy(
  group_metadata: rd_kafka_consumer_group_metadata_t,
): void {
  groupMembers.destroy(
    'rd_kafka_consumer_group_metadata_destroy',
    'group_metadata',
    group_metadata,
  );
}

function member(field: keyof GroupMember, metadata: unknown): GroupMember {
  return groupMembers.unwrap(
    `rd_kafka_consumer_group_metadata_${field}`,
    'group_metadata',
    metadata,
  );
}

/** The group's id. */
export function rd_kafka_consumer_group_metadata_group_id(
  group_metadata: rd_kafka_consumer_group_metadata_t,
): string {
  return member('group_id', group_metadata).group_id;
}

/** The group's generation, or -1. */
export function rd_kafka_consumer_group_metadata_generation_id(
  group_metadata: rd_kafka_consumer_group_metadata_t,
): number {
  return member('generation_id', group_metadata).generation_id;
}

/** The member's id, or an empty string. */
export function rd_kafka_consumer_group_metadata_member_id(
  group_metadata: rd_kafka_consumer_group_metadata_t,
): string {
  return member('member_id', group_metadata).member_id;
}

/** The member's `group.instance.id`, or `null`. */
export function rd_kafka_consumer_group_metadata_group_instance_id(
  group_metadata: rd_kafka_consumer_group_metadata_t,
): string | null {
  return member('group_instance_id', group_metadata).group_instance_id;
}

/** Gives the object as bytes, which can be posted to another thread. Returns null. */
export function rd_kafka_consumer_group_metadata_write(
  cgmd: rd_kafka_consumer_group_metadata_t,
  bufferp: Out<Buffer>,
  sizep: Out<number>,
): rd_kafka_error_t | null {
  const call = 'rd_kafka_consumer_group_metadata_write';
  const fields = groupMembers.unwrap(call, 'cgmd', cgmd);
  checkCell(call, 'bufferp', bufferp);
  checkCell(call, 'sizep', sizep);
  bufferp.value = Buffer.from(JSON.stringify(fields));
  sizep.value = bufferp.value.length;
  return null;
}

/** Reads what `rd_kafka_consumer_group_metadata_write` gave. Other bytes give `_BAD_MSG`. */
export function rd_kafka_consumer_group_metadata_read(
  cgmdp: Out<rd_kafka_consumer_group_metadata_t>,
  buffer: Uint8Array,
  size: number,
): rd_kafka_error_t | null {
  const call = 'rd_kafka_consumer_group_metadata_read';
  checkCell(call, 'cgmdp', cgmdp);
  const bytes = copyBytes(call, 'buffer', buffer, size);
  try {
    const fields = JSON.parse(String(bytes)) as GroupMember;
    cgmdp.value = rd_kafka_consumer_group_metadata_new_with_genid(
      fields.group_id,
      fields.generation_id,
      fields.member_id,
      fields.group_instance_id,
    );
    return null;
  } catch {
    const text = 'The bytes are not from rd_kafka_consumer_group_metadata_write';
    return newError(RD_KAFKA_RESP_ERR__BAD_MSG, text);
  }
}
