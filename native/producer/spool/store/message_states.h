#pragma once

#include <array>

#include "producer/spool/format/serial.h"

namespace shim::spool {

enum class State : uint8_t {
  Unsettled,   // The next producer would send it.
  OnlyOnDisk,  // This producer has yet to queue it, or, if it was purged, to report it.
  Failed,      // It is set aside.
};
inline constexpr std::array kStates{State::Unsettled, State::OnlyOnDisk, State::Failed};

// The states of one segment's messages, in four bits for each. Long gaps take no memory.
class MessageStates {
 public:
  // Makes the serials known, in no state. They must not come before those that are known.
  void add(Range range);

  // The same for one message that is unsettled. It cannot fail after `make_room`.
  void add_unsettled(Serial serial) {
    if (words_.empty() || words_.back().position != serial / kWordBits)
      words_.push_back({serial / kWordBits});
    words_.back().bits[at(State::Unsettled)] |= bit_of(serial);
    counts_[at(State::Unsettled)]++;
  }
  void make_room() {
    if (words_.size() == words_.capacity()) words_.reserve(2 * words_.size() + 8);
  }

  // Each gives how many changed, and allocates nothing. `set` takes only known serials.
  int64_t set(State state, Range range) { return change(state, range, true); }
  int64_t clear(State state, Range range) { return change(state, range, false); }

  // The same for one message, as a partition's messages seldom have neighbouring serials.
  int64_t change(State state, Serial serial, bool value) {
    const size_t i = first_word_from(serial);
    if (!is_word_of(i, serial) || ((words_[i].bits[at(state)] & bit_of(serial)) != 0) == value)
      return 0;
    words_[i].bits[at(state)] ^= bit_of(serial);
    counts_[at(state)] += value ? 1 : -1;
    return 1;
  }

  bool has(State state, Serial serial) const {
    const size_t i = first_word_from(serial);
    return is_word_of(i, serial) && (words_[i].bits[at(state)] & bit_of(serial)) != 0;
  }
  int64_t count(State state) const { return counts_[at(state)]; }
  bool is_empty() const { return counts_ == Counts{}; }

  // The first in that state at or after `from`, or else `kSerialEnd`.
  Serial next(State state, Serial from) const;

  // Adds those that are in any of the states to `out`.
  void list(std::initializer_list<State> states, Ranges& out) const;

  // Adds the messages of a later segment, without those that are in no state.
  void append(const MessageStates& later);

  bool has_true_counts() const;

 private:
  static constexpr uint64_t kWordBits = 64;

  using Counts = std::array<int64_t, kStates.size()>;
  struct Word {
    uint64_t position = 0;  // Its first serial, divided by `kWordBits`.
    std::array<uint64_t, kStates.size()> bits{};
  };

  static size_t at(State state) { return static_cast<size_t>(state); }
  static uint64_t bit_of(Serial serial) { return uint64_t{1} << serial % kWordBits; }
  bool is_word_of(size_t i, Serial serial) const {
    return i < words_.size() && words_[i].position == serial / kWordBits;
  }
  size_t search_word_from(Serial serial) const;

  // Only a packed segment has gaps between its words.
  [[gnu::always_inline]] size_t first_word_from(Serial serial) const {
    const uint64_t guess = words_.empty() ? 0 : serial / kWordBits - words_.front().position;
    return is_word_of(guess, serial) ? guess : search_word_from(serial);
  }

  int64_t change(State state, Range range, bool value);

  std::vector<Word> words_;  // Rising.
  Counts counts_{};
};

}  // namespace shim::spool
