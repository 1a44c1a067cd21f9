#include "support/ring_writer.h"

#include "support/allocation_faults.h"

namespace shim::samples {

void RingWriter::connect(Producer& producer, HandleId handle) {
  handle_ = handle;
  resize(producer);
}

void RingWriter::resize(Producer& producer) {
  const int32_t wanted = control_.bytes_wanted;
  if (wanted == ring_bytes_) return;
  producer.begin_call(0);
  std::vector<uint64_t> memory(Ring::memory_for(wanted) / sizeof(uint64_t));
  producer.use_ring(handle_, {&control_, reinterpret_cast<uint8_t*>(memory.data()), wanted});
  memory_ = std::move(memory);
  ring_bytes_ = wanted;
}

bool RingWriter::write(const Topic& topic, const Message& message) {
  const Record& record = message.record;
  const auto size = static_cast<int32_t>(record.content_size() + 1);
  const Known known = known_[last_topic_ = topic.index];
  int32_t tail = control_.tail;
  const bool leased = tail != 0 && size <= control_.content_bytes_max && message.loan == nullptr &&
                      tail + static_cast<int32_t>(sizeof(Entry)) + size <= control_.end &&
                      control_.written < control_.written_max &&
                      known.checked_at == control_.topics_revision &&
                      message.partition < known.partition_count &&
                      !has_flag(message.ticket, Ticket::kAskPartitioner);
  control_.submitted_at = leased ? Entry::kSlotBytes + (tail & (ring_bytes_ - 1)) : 0;
  uint8_t* const start = reinterpret_cast<uint8_t*>(memory_.data()) + control_.submitted_at;
  Entry entry{message.ticket.token,
              static_cast<double>(message.timestamp_ms),
              0,
              topic.index,
              message.partition,
              message.ticket.flags};
  if (leased && control_.is_steady != 0)
    entry.written_at_ms = static_cast<double>(message.enqueued_at) / kMillisecond;
  uint8_t* end = start + sizeof(Entry);
  beside_.reset();
  if (message.loan != nullptr) {
    beside_ = {record, *message.loan};
  } else if (size > Entry::kContentBytesMax) {
    beside_ = {record};
  } else {
    entry.value_length = static_cast<int16_t>(record.value.length);
    entry.key_length = static_cast<int16_t>(record.key.length);
    uint8_t* const headers =
        store_bytes(store_bytes(end, record.value.bytes()), record.key.bytes());
    end = record.header_count == 0
              ? headers
              : store_bytes(store_varint(headers, zigzag(record.header_count)), record.headers);
    entry.header_bytes = static_cast<uint16_t>(end - headers);
  }
  std::memcpy(start, &entry, sizeof(entry));
  if (!leased) return false;
  control_.written++;
  const int32_t next = tail + static_cast<int32_t>((end - start + 7) & ~7);
  return control_.tail.compare_exchange_strong(tail, next);
}

Code RingWriter::submit(Producer& producer) {
  const auto attempt = [&] {
    const Instant now = producer.context().settings.clock();
    producer.begin_call(now);
    return producer.submit(handle_, beside_ ? &*beside_ : nullptr, now / kMillisecond);
  };
  Code error = fallibly(attempt);
  for (; error == Code::LocalInProgress; error = fallibly(attempt))
    producer.front_stage().blocking_work()();
  beside_.reset();
  if (error != Code::NoError) return error;
  known_[last_topic_] = {control_.partition_count == 0 ? 0 : control_.topics_revision,
                         control_.partition_count};
  resize(producer);
  return error;
}

}  // namespace shim::samples
