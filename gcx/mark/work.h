#pragma once

#include <algorithm>
#include <cstdint>

#include "gcx/heap/size_class.h"

namespace dgcx::gcx {

// Something left to scan, in one word: an address, a length in words, and a flag.
class Work {
 public:
  static constexpr size_t kMaxWords = kMaxClassSize / kWordSize;
  // As a length: everything from the address to the end of a large block.
  static constexpr size_t kRestOfBlock = kMaxWords + 1;
  // Added to a length: the block is pointer-free but finalizable, so instead of scanning it, ask
  // the host what its finalizer needs.
  static constexpr size_t kExtraReference = 2 * kMaxWords;

  Work() = default;
  constexpr Work(uintptr_t address, size_t words)
      : bits_(address * (kAddressUnit / kWordSize) + words) {}

  static constexpr size_t length_of(size_t block_size) {
    return std::min(block_size / kWordSize, kRestOfBlock);
  }

  constexpr Work plus(size_t words) const { return std::bit_cast<Work>(bits_ + words); }

  uintptr_t address() const { return bits_ / kAddressUnit * kWordSize; }
  size_t words() const { return bits_ % kAddressUnit; }

 private:
  static constexpr uint64_t kAddressUnit = 2 * kExtraReference;

  uint64_t bits_;
};

}  // namespace dgcx::gcx
