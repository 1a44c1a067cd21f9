#include "producer/spool/store/message_states.h"

#include <bit>

namespace shim::spool {

void MessageStates::add(Range range) {
  // Growing by doubling would leave up to half of a large spool's words unused.
  if (words_.empty()) words_.reserve(static_cast<size_t>(range.size()) / kWordBits + 2);
  for (uint64_t position = range.begin / kWordBits; position * kWordBits < range.end; position++) {
    if (words_.empty() || words_.back().position < position) words_.push_back({position});
  }
}

size_t MessageStates::search_word_from(Serial serial) const {
  const auto word = std::ranges::lower_bound(words_, serial / kWordBits, {}, &Word::position);
  return static_cast<size_t>(word - words_.begin());
}

int64_t MessageStates::change(State state, Range range, bool value) {
  if (range.size() == 1) return change(state, range.begin, value);
  int64_t changed = 0;
  for (size_t i = first_word_from(range.begin); i < words_.size(); i++) {
    const Serial first = words_[i].position * kWordBits;
    if (first >= range.end) break;
    uint64_t mask = range.begin > first ? UINT64_MAX << (range.begin - first) : UINT64_MAX;
    if (range.end - first < kWordBits) mask &= bit_of(range.end) - 1;
    uint64_t& bits = words_[i].bits[at(state)];
    mask &= value ? ~bits : bits;
    bits ^= mask;
    changed += std::popcount(mask);
  }
  counts_[at(state)] += value ? changed : -changed;
  return changed;
}

Serial MessageStates::next(State state, Serial from) const {
  for (size_t i = first_word_from(from); count(state) > 0 && i < words_.size(); i++) {
    const Serial first = words_[i].position * kWordBits;
    const uint64_t bits = words_[i].bits[at(state)] & (from > first ? -bit_of(from) : UINT64_MAX);
    if (bits != 0) return first + static_cast<Serial>(std::countr_zero(bits));
  }
  return kSerialEnd;
}

void MessageStates::list(std::initializer_list<State> states, Ranges& out) const {
  for (const Word& word : words_) {
    uint64_t bits = 0;
    for (const State state : states) bits |= word.bits[at(state)];
    while (bits != 0) {
      const int skipped = std::countr_zero(bits);
      const Serial begin = word.position * kWordBits + static_cast<Serial>(skipped);
      extend(out, {begin, begin + static_cast<Serial>(std::countr_one(bits >> skipped))});
      bits &= bits + (bits & -bits);  // Clears the lowest run of ones.
    }
  }
}

void MessageStates::append(const MessageStates& later) {
  for (const Word& word : later.words_) {
    if (word.bits != Word().bits) words_.push_back(word);
  }
  for (const State state : kStates) counts_[at(state)] += later.count(state);
}

bool MessageStates::has_true_counts() const {
  Counts found{};
  for (const Word& word : words_) {
    for (const State state : kStates) found[at(state)] += std::popcount(word.bits[at(state)]);
  }
  return found == counts_;
}

}  // namespace shim::spool
