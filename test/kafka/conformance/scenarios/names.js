// Error codes, and what the library and a handle say about themselves.
const ERRNO_MAX = 133;
const NEWER_CODES = [103, 104, 105, 114, 115, 120];

module.exports = {
  'error codes'({ k, see, seeDifference }) {
    const [list, count] = [{}, {}];
    k.rd_kafka_get_err_descs(list, count);
    const named = list.value.filter(({ desc }) => desc !== null);
    const older = named.filter(({ code }) => !NEWER_CODES.includes(code));
    see(
      'codes',
      older.map(({ code, name }) => [code, name, k.rd_kafka_err2name(code)]),
    );
    seeDifference('Newer error codes', named.length - older.length, {
      ours: NEWER_CODES.length,
      librdkafka: 0,
    });
    seeDifference('Wording', k.rd_kafka_err2str(k.RD_KAFKA_RESP_ERR__QUEUE_FULL), {
      ours: 'Local: The queue is full',
      librdkafka: 'Local: Queue full',
    });
    see('unknown', [k.rd_kafka_err2name(9999), k.rd_kafka_err2str(9999)]);
    seeDifference('`get_err_descs`', count.value === named.length, {
      ours: true,
      librdkafka: false,
    });
  },

  errno2err({ k, see, name }) {
    see(
      'codes',
      Array.from({ length: ERRNO_MAX + 1 }, (_, errno) => name(k.rd_kafka_errno2err(errno))),
    );
  },

  identity({ k, see, open }) {
    see('version', [k.rd_kafka_version(), k.rd_kafka_version_str()]);
    see('debug contexts', k.rd_kafka_get_debug_contexts());
    const { rk } = open({ 'bootstrap.servers': '', 'client.id': 'mine' });
    see('handle', [k.rd_kafka_name(rk), k.rd_kafka_type(rk), k.rd_kafka_opaque(rk)]);
  },

  'group metadata'({ k, see, errorOf }) {
    const fields = ['group_id', 'generation_id', 'member_id', 'group_instance_id'];
    const read = (one) =>
      fields.map((field) => k[`rd_kafka_consumer_group_metadata_${field}`](one));
    see('plain', read(k.rd_kafka_consumer_group_metadata_new('group')));
    const full = k.rd_kafka_consumer_group_metadata_new_with_genid(
      'group',
      4,
      'member',
      'instance',
    );
    see('full', read(full));
    const [bytes, size, copy] = [{}, {}, {}];
    see('write', errorOf(k.rd_kafka_consumer_group_metadata_write(full, bytes, size)));
    const readBytes = (...args) => errorOf(k.rd_kafka_consumer_group_metadata_read(copy, ...args));
    see('read', [readBytes(bytes.value, size.value), read(copy.value)]);
    see('cut short', readBytes(bytes.value, 5));
  },
};
