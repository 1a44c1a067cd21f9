#pragma once

#include <algorithm>
#include <vector>

namespace shim {

// Allocates ahead, so that adding `count` items cannot fail halfway through a change.
template <class Item>
void make_room(std::vector<Item>& items, size_t count = 1) {
  if (items.capacity() - items.size() < count)
    items.reserve(std::max(items.size() + count, 2 * items.size()));
}

}  // namespace shim
