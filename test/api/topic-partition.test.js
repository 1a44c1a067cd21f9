const k = require('rdkafka-shim');

const names = (list) => list.elems.map(({ topic, partition }) => topic + partition);

function sample() {
  const list = k.rd_kafka_topic_partition_list_new(1);
  k.rd_kafka_topic_partition_list_add_range(list, 'b', 9, 10);
  k.rd_kafka_topic_partition_list_add(list, 'a', 0);
  return list;
}

test('elements are live', () => {
  const list = sample();
  const added = k.rd_kafka_topic_partition_list_add(list, 'c', 1);
  expect(added.offset).toBe(k.RD_KAFKA_OFFSET_INVALID);
  expect(k.rd_kafka_topic_partition_list_find(list, 'c', 1)).toBe(added);
  expect(k.rd_kafka_topic_partition_list_set_offset(list, 'c', 1, 7n)).toBe(0);
  expect(added.offset).toBe(7);
  expect(k.rd_kafka_topic_partition_list_find(list, 'c', 2)).toBeNull();
  expect(k.rd_kafka_topic_partition_list_set_offset(list, 'c', 2, 7)).toBe(
    k.RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION,
  );
});

test('sort and delete', () => {
  const list = sample();
  k.rd_kafka_topic_partition_list_sort(list, null, null);
  expect(names(list)).toEqual(['a0', 'b9', 'b10']);
  k.rd_kafka_topic_partition_list_sort(
    list,
    (a, b, sign) => sign * (a.partition - b.partition),
    -1,
  );
  expect(names(list)).toEqual(['b10', 'b9', 'a0']);
  expect([9, 9].map((p) => k.rd_kafka_topic_partition_list_del(list, 'b', p))).toEqual([1, 0]);
  expect([2, -1, 0].map((i) => k.rd_kafka_topic_partition_list_del_by_idx(list, i))).toEqual([
    0, 0, 1,
  ]);
  expect([list.cnt, names(list)]).toEqual([1, ['a0']]);
});

test('a copy shares nothing and keeps the leader epoch', () => {
  const list = sample();
  list.elems[0].metadata = Buffer.from('m');
  k.rd_kafka_topic_partition_set_leader_epoch(list.elems[0], 4);
  const copy = k.rd_kafka_topic_partition_list_copy(list);
  list.elems[0].metadata.fill(0);
  expect(copy.elems[0].metadata.toString()).toBe('m');
  expect(copy.elems.map(k.rd_kafka_topic_partition_get_leader_epoch)).toEqual([4, -1, -1]);
});

test('misuse throws', () => {
  expect(() => k.rd_kafka_topic_partition_list_copy({ cnt: 1, elems: [] })).toThrow(RangeError);
  expect(() => k.rd_kafka_topic_partition_list_copy(null)).toThrow(TypeError);
  expect(() => k.rd_kafka_topic_partition_list_add_range(sample(), 't', 0, 2 ** 31 - 1)).toThrow(
    RangeError,
  );
});

test('group metadata', () => {
  const read = (group) =>
    ['group_id', 'generation_id', 'member_id', 'group_instance_id'].map((field) =>
      k[`rd_kafka_consumer_group_metadata_${field}`](group),
    );
  expect(read(k.rd_kafka_consumer_group_metadata_new('g'))).toEqual(['g', -1, '', null]);
  const group = k.rd_kafka_consumer_group_metadata_new_with_genid('g', 3, 'm', 'i');
  expect(read(group)).toEqual(['g', 3, 'm', 'i']);
  k.rd_kafka_consumer_group_metadata_destroy(group);
  expect(() => read(group)).toThrow(TypeError);
});
