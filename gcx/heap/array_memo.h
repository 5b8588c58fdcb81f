// The arrays that one thread has appended to lately, so that its next append need not look their
// blocks up.
//
// Nobody clears an entry. It holds for one era, and the heap starts another whenever an array's
// block may have died, shrunk or changed its attributes.
#pragma once

#include <array>
#include <atomic>

#include "base/math.h"

namespace dgcx::gcx {

class ArrayEra {
 public:
  // Acquire and release: whoever sees an era must see the changes that ended the one before, or it
  // could note a block as it was.
  uint64_t now() const { return count_.load(std::memory_order_acquire); }
  // After the change. Needs the heap lock.
  void end() { count_.store(now() + 1, std::memory_order_release); }

 private:
  alignas(kCacheLineSize) std::atomic<uint64_t> count_{0};
};

// Starts as zeros, which are of an era that ends when the heap opens.
struct ArrayMemo {
  struct alignas(32) Entry {
    const std::byte* data;
    uint64_t era;
    size_t capacity;
  };

  static constexpr int kPlaceBits = 11;

  // In bytes from the first.
  static uint32_t place_of(const std::byte* data) {
    return (static_cast<uint32_t>(address_of(data)) * 0x9e37'79b1U >> (32 - kPlaceBits)) *
           sizeof(Entry);
  }

  std::array<Entry, 1 << kPlaceBits> entries;
};

}  // namespace dgcx::gcx
