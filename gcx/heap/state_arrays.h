#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "gcx/heap/size_class.h"

namespace dgcx::gcx {

// Allocates the spans' state arrays as offsets into their area. Packing them keeps the marker's
// working set at one byte for each block. An array is all vacant when it is freed, and so when it
// is handed out. Not thread-safe.
class StateArrays {
 public:
  // Needs can_allocate(). With no room at the top, it cuts up a larger free array.
  size_t allocate(size_t bytes, uint8_t* area) {
    if (free_list(bytes) == kEnd && has_room()) return std::exchange(top_, top_ + bytes);
    size_t found = bytes;
    while (free_list(found) == kEnd) found *= 2;
    const size_t offset = free_list(found);
    free_list(found) = unlink(area + offset);
    for (; found != bytes; found /= 2) free(offset + found / 2, found / 2, area);
    return offset;
  }

  bool can_allocate(size_t bytes) const {
    return has_room() || std::any_of(free_lists_.begin() + rank_of(bytes), free_lists_.end(),
                                     [](size_t head) { return head != kEnd; });
  }

  void free(size_t offset, size_t bytes, uint8_t* area) {
    size_t& head = free_list(bytes);
    link(area + offset, head);
    head = offset;
  }

  // The end of the highest array that there has ever been.
  size_t top() const { return top_; }

  // The top may move only while this much of the area is usable.
  size_t bytes_wanted() const { return top_ + kMaxStateBytes + kCacheLineSize; }
  bool has_room() const { return bytes_wanted() <= limit_; }
  void set_limit(size_t bytes) { limit_ = bytes; }

  void forget_free_arrays() { free_lists_ = {}; }

 private:
  static constexpr size_t kEnd = 0;

  // A free array holds the offset of the next. No page entry leads to it any more.
  static void link(uint8_t* array, size_t next) { std::memcpy(array, &next, sizeof next); }

  static size_t unlink(uint8_t* array) {
    size_t next = 0;
    std::memcpy(&next, array, sizeof next);
    link(array, 0);
    return next;
  }

  static size_t rank_of(size_t bytes) { return std::countr_zero(bytes / kMinStateBytes); }
  size_t& free_list(size_t bytes) { return free_lists_[rank_of(bytes)]; }

  std::array<size_t, std::bit_width(kMaxStateBytes / kMinStateBytes)> free_lists_{};
  size_t limit_ = 0;
  size_t top_ = kCacheLineSize;  // The start of the area stays vacant, for pages in no span.
};

}  // namespace dgcx::gcx
