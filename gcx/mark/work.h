#pragma once

#include <algorithm>
#include <cstdint>

#include "arch/cpu/range_filter.h"
#include "gcx/heap/size_class.h"

namespace dgcx::gcx {

// Something left to scan. Most can go to a filter as it is, but two lengths have a meaning.
struct Work : arch::Words {
  static constexpr size_t kMaxWords = kMaxClassSize / kWordSize;
  // As a length: everything from the address to the end of a large block.
  static constexpr size_t kRestOfBlock = kMaxWords + 1;
  // Added to a length: the block is pointer-free but finalizable, so instead of scanning it, ask
  // the host what its finalizer needs.
  static constexpr size_t kExtraReference = 2 * kMaxWords;

  Work() = default;
  Work(uintptr_t address, size_t words) : Words{pointer_to<const AnyWord>(address), words} {}

  static constexpr size_t length_of(size_t block_size) {
    return std::min(block_size / kWordSize, kRestOfBlock);
  }

  uintptr_t address() const { return address_of(first); }
};

// The same in one word, for queues that can be long.
class PackedWork {
 public:
  PackedWork() = default;
  explicit PackedWork(Work work)
      : bits_(work.address() * (kAddressUnit / kWordSize) + work.count) {}

  Work unpacked() const { return {bits_ / kAddressUnit * kWordSize, bits_ % kAddressUnit}; }

 private:
  static constexpr uint64_t kAddressUnit = 2 * Work::kExtraReference;

  uint64_t bits_;
};

}  // namespace dgcx::gcx
