#pragma once

#include <array>
#include <atomic>

#include "gcx/block.h"

namespace dgcx::gcx {

// The tags that one thread's recent types have been given, so that its fast path need not ask. It
// starts as zeros, which give a request with no type no tag.
class TagMemo {
 public:
  // A tag, or a larger number. The compiler would put an optional on the fast path's stack.
  [[gnu::always_inline]] uint64_t find(const void* type, Attrs attrs) const {
    const uintptr_t key = key_of(type, attrs);
    return entries_[place_of(key)].load(std::memory_order_relaxed) - (key << kTagBits);
  }
  static bool is_tag(uint64_t found) { return found < 1 << kTagBits; }

  void add(const void* type, Attrs attrs, Tag tag) {
    const uintptr_t key = key_of(type, attrs);
    entries_[place_of(key)].store(key << kTagBits | tag, std::memory_order_relaxed);
  }

  void clear() {
    for (std::atomic<uint64_t>& entry : entries_) entry.store(0, std::memory_order_relaxed);
  }

 private:
  static constexpr int kTagBits = 16;
  static constexpr int kPlaceBits = 8;

  // A type's description is longer than that attribute's value.
  static uintptr_t key_of(const void* type, Attrs attrs) {
    return address_of(type) + (attrs & kOfMany);
  }
  static size_t place_of(uintptr_t key) {
    return static_cast<uint32_t>(key) * 0x9e37'79b1U >> (32 - kPlaceBits);
  }

  // Relaxed: an entry is one word, so an owner that is stopped while it reads sees no half.
  std::array<std::atomic<uint64_t>, 1 << kPlaceBits> entries_;
};

}  // namespace dgcx::gcx
