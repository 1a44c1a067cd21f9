#pragma once

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <deque>
#include <string>
#include <utility>
#include <vector>

namespace shim::bench {

struct Closed {};
struct Malformed {
  const char* reason;
};

// Kafka's primitive types on one blocking socket. A request is read as a stream, never as a whole,
// so that the kernel can drop the bulk of a large batch without copying it.
class Wire {
 public:
  Wire(int socket, std::chrono::milliseconds reply_delay)
      : socket_(socket), reply_delay_(reply_delay) {}

  void begin_exchange() {
    flexible_ = false;
    request_left_ = sizeof(int32_t);
    request_left_ = get<int32_t>();
    response_.clear();
  }

  void end_exchange() {
    skip(request_left_);
    append<int32_t>(unsent_, response_.size());
    unsent_ += response_;
    if (reply_delay_.count() > 0)
      delayed_.push_back({Clock::now() + reply_delay_, std::exchange(unsent_, {})});
  }

  void set_flexible(bool flexible) { flexible_ = flexible; }

  template <class Int>
  Int get() {
    claim(sizeof(Int));
    uint64_t value = 0;
    for (size_t i = 0; i < sizeof(Int); i++) {
      if (begin_ == end_) fill();
      value = value << 8 | input_[begin_++];
    }
    return static_cast<Int>(value);
  }

  // The length of an array or of bytes; -1 for null.
  int64_t get_count() { return flexible_ ? get_varint() - 1 : get<int32_t>(); }

  std::string get_string() {
    std::string text;
    for (int64_t left = flexible_ ? get_varint() - 1 : get<int16_t>(); left > 0; left--) {
      text += get<char>();
    }
    return text;
  }

  void skip(int64_t bytes) {
    claim(bytes);
    for (;;) {
      const int64_t buffered = std::min(bytes, end_ - begin_);
      begin_ += buffered;
      bytes -= buffered;
      if (bytes == 0) return;
      if (bytes < kDropBytesMin) {
        fill();
      } else {
        bytes -= receive(std::min(bytes, kInputBytes), MSG_TRUNC);
        read_bytes_ = kReadBytesMin;
      }
    }
  }

  void skip_tags() {
    for (int64_t left = flexible_ ? get_varint() : 0; left > 0; left--) {
      get_varint();
      skip(get_varint());
    }
  }

  template <class Int>
  void put(int64_t value) {
    append<Int>(response_, value);
  }

  void put_count(int64_t count) { flexible_ ? put_varint(count + 1) : put<int32_t>(count); }

  void put_string(const std::string& text) {
    flexible_ ? put_varint(text.size() + 1) : put<int16_t>(text.size());
    response_ += text;
  }

  void put_null_string() { flexible_ ? put_varint(0) : put<int16_t>(-1); }

  void put_tags() {
    if (flexible_) put_varint(0);
  }

  void flush() {
    for (size_t done = 0; done < unsent_.size();) {
      const ssize_t sent = send(socket_, &unsent_[done], unsent_.size() - done, MSG_NOSIGNAL);
      if (sent < 0) throw Closed{};
      done += sent;
    }
    unsent_.clear();
  }

 private:
  using Clock = std::chrono::steady_clock;

  struct Delayed {
    Clock::time_point due;
    std::string response;
  };

  static constexpr int64_t kInputBytes = 1 << 20;
  static constexpr int64_t kReadBytesMin = 4 << 10;
  // Below this, a system call of its own costs more than the copy it saves.
  static constexpr int64_t kDropBytesMin = 16 << 10;

  template <class Int>
  static void append(std::string& out, int64_t value) {
    char bytes[sizeof(Int)];
    for (size_t i = sizeof(Int); i-- > 0; value >>= 8) bytes[i] = static_cast<char>(value);
    out.append(bytes, sizeof(Int));
  }

  void claim(int64_t bytes) {
    if (bytes < 0 || bytes > request_left_) throw Malformed{"a field runs past its request"};
    request_left_ -= bytes;
  }

  int64_t get_varint() {
    int64_t value = 0;
    for (int shift = 0; shift < 35; shift += 7) {
      const int64_t byte = get<uint8_t>();
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
    throw Malformed{"a varint is too long"};
  }

  void put_varint(uint64_t value) {
    for (; value >= 0x80; value >>= 7) response_ += static_cast<char>(value | 0x80);
    response_ += static_cast<char>(value);
  }

  // Reads grow while batches are small, and shrink again when one is large enough to drop.
  void fill() {
    begin_ = 0;
    end_ = receive(read_bytes_, 0);
    read_bytes_ = std::min(read_bytes_ * 4, kInputBytes);
  }

  // Reading goes on meanwhile, as it would at the far end of a long wire.
  void send_delayed_until_readable() {
    while (!delayed_.empty()) {
      const auto left = std::chrono::nanoseconds(delayed_.front().due - Clock::now()).count();
      if (left <= 0) {
        unsent_ = std::move(delayed_.front().response);
        delayed_.pop_front();
        flush();
        continue;
      }
      pollfd readable{socket_, POLLIN, 0};
      const timespec wait{left / std::nano::den, left % std::nano::den};
      if (ppoll(&readable, 1, &wait, nullptr) > 0) return;
    }
  }

  // Responses leave together, just before the thread might sleep.
  int64_t receive(int64_t bytes, int flags) {
    flush();
    send_delayed_until_readable();
    const ssize_t received = recv(socket_, input_.data(), bytes, flags);
    if (received <= 0) throw Closed{};
    return received;
  }

  int socket_;
  std::chrono::milliseconds reply_delay_;
  std::deque<Delayed> delayed_;
  bool flexible_ = false;
  std::vector<uint8_t> input_ = std::vector<uint8_t>(kInputBytes);
  int64_t begin_ = 0;
  int64_t end_ = 0;
  int64_t read_bytes_ = kReadBytesMin;
  int64_t request_left_ = 0;
  std::string response_;
  std::string unsent_;
};

}  // namespace shim::bench
