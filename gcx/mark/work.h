#pragma once

#include <algorithm>
#include <cstdint>

#include "gcx/heap/size_class.h"

namespace dgcx::gcx {

// Something left to scan, in one word: an address, a length in words, and two flags.
class Work {
 public:
  static constexpr size_t kMaxWords = kMaxClassSize / kWordSize;
  // As a length: everything from the address to the end of a large block.
  static constexpr size_t kRestOfBlock = kMaxWords + 1;
  // Added to a length: the block is pointer-free but finalizable, so instead of scanning it, ask
  // the host what its finalizer needs.
  static constexpr size_t kExtraReference = 2 * kMaxWords;

  Work() = default;
  constexpr Work(uintptr_t address, size_t words, bool is_root = false)
      : bits_(address * (kAddressUnit / kWordSize) + (is_root ? kRootBit : 0) + words) {}

  static constexpr size_t length_of(size_t block_size) {
    return std::min(block_size / kWordSize, kRestOfBlock);
  }

  constexpr Work plus(size_t words) const { return std::bit_cast<Work>(bits_ + words); }

  uintptr_t address() const { return bits_ / kAddressUnit * kWordSize; }
  size_t words() const { return bits_ % kRootBit; }
  // Roots cannot be found again from the heap, so they are never dropped.
  bool is_root() const { return (bits_ & kRootBit) != 0; }

 private:
  static constexpr uint64_t kRootBit = 2 * kExtraReference;
  static constexpr uint64_t kAddressUnit = 2 * kRootBit;

  uint64_t bits_;
};

}  // namespace dgcx::gcx
