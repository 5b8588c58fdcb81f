// Precise scanning: which words of a block may hold pointers, by its tag.
//
// A tag's layout never changes once it is known. A type that comes to have the tag of another, as
// after a library is unloaded, is caught by comparing the two, and its blocks get no tag. A block
// with no layout is scanned whole.
#pragma once

#include <algorithm>
#include <atomic>
#include <span>

#include "gcx/heap/tags.h"

namespace dgcx::gcx {

// A PointerMap as a list, so that a scan touches no other word. Places are in words.
struct Layout {
  uint32_t words;
  uint32_t least_prefixed_size;
  uint16_t prefix_words;
  bool repeats;
  uint32_t count;  // Of the places that follow it in memory, in ascending order.

  std::span<const uint32_t> places() const {
    return {reinterpret_cast<const uint32_t*>(this + 1), count};
  }

  // A size of 0 is that of a large block.
  size_t first_word_in(size_t block_size) const {
    return block_size - 1 < least_prefixed_size - size_t{1} ? 0 : prefix_words;
  }

  bool holds_pointer(size_t block_size, size_t place) const {
    const size_t first = first_word_in(block_size);
    if (!repeats && place >= words) return true;
    return place >= first && std::ranges::binary_search(places(), (place - first) % words);
  }
};

// No lock.
class Layouts {
 public:
  explicit constexpr Layouts(const Tags& tags) : tags_(tags) {}

  // With the tags open. False without memory.
  bool open();
  bool is_open() const { return store_ != nullptr; }

  // Returns the tag, or none if it stands for another layout.
  Tag define(Tag tag, const PointerMap& map) const;

  [[gnu::always_inline]] const Layout* of(const PageMap& pages, const void* address) const {
    return at(store_->entries[tags_.get(pages, address)].load(std::memory_order_acquire));
  }

  void prefetch(const PageMap& pages, const void* address) const {
    __builtin_prefetch(tags_.place_of(pages, address));
  }

 private:
  // An entry is one of these, or where a layout starts among the numbers.
  static constexpr uint32_t kUndefined = 0;
  static constexpr uint32_t kWhole = 1;

  struct Store {
    // Acquire and release, or a marker could read a layout before it is written.
    std::array<std::atomic<uint32_t>, size_t{1} << 16> entries;
    std::atomic<size_t> used;
    std::array<uint32_t, size_t{1} << 20> numbers;
  };

  const Layout* at(uint32_t entry) const {
    return entry <= kWhole ? nullptr : reinterpret_cast<const Layout*>(&store_->numbers[entry]);
  }
  uint32_t add(const PointerMap& map) const;

  const Tags& tags_;
  Store* store_ = nullptr;
};

}  // namespace dgcx::gcx
