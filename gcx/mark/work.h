#pragma once

#include <algorithm>
#include <cstdint>

#include "gcx/heap/size_class.h"

namespace dgcx::gcx {

// Something left to scan, in one word: an address, a length in words, and whether it is a root.
// Two lengths are special.
class Work {
 public:
  // The block is pointer-free but finalizable: ask the host what its finalizer needs.
  static constexpr size_t kExtraReference = 0;
  static constexpr size_t kMaxWords = kMaxClassSize / kWordSize;
  // Everything from the address to the end of a large block.
  static constexpr size_t kRestOfBlock = kMaxWords + 1;

  Work() = default;
  constexpr Work(uintptr_t address, size_t words, bool is_root = false)
      : bits_(address / kWordSize << kAddressShift | (is_root ? kRootBit : 0) | words) {}

  static constexpr Work for_block(uintptr_t base, size_t size, Attrs attrs, bool is_root = false) {
    const size_t scanned = (attrs & kNoScan) != 0 ? kExtraReference : SIZE_MAX;
    return {base, std::min(size / kWordSize, kRestOfBlock) & scanned, is_root};
  }

  uintptr_t address() const { return (bits_ >> kAddressShift) * kWordSize; }
  size_t words() const { return bits_ & (kRootBit - 1); }
  // Roots cannot be found again from the heap, so they are never dropped.
  bool is_root() const { return (bits_ & kRootBit) != 0; }

 private:
  static constexpr uint64_t kRootBit = 2 * kMaxWords;
  static constexpr int kAddressShift = std::bit_width(kRootBit);

  uint64_t bits_;
};

}  // namespace dgcx::gcx
