// Where an array's used length and a struct's TypeInfo live inside a block. Up to 2.110 the runtime
// fixes this layout; from 2.111 dgcx keeps it, so that programs see the same capacities.
//
//   size up to 256     data ............ u8 length   [TypeInfo]
//   size below 4096    data ........... u16 length   [TypeInfo]
//   larger             u64 length, TypeInfo, data ......... one spare byte
//   not an array       data ........................ [TypeInfo]
//
// Something always follows an array's data, so a pointer to its end stays in its own block.
// From 2.111, a large array of an over-aligned type has a gap before its data. The top of the
// length word holds the size of that gap.
#pragma once

#include <atomic>
#include <cstring>

#include "druntime/common/abi.h"
#include "gcx/fast_path.h"

namespace dgcx::druntime {

inline constexpr size_t kMaxSmallArrayBlock = 256;
inline constexpr size_t kMaxMediumArrayBlock = 2048;
inline constexpr size_t kMinLargeArrayBlock = 4096;
inline constexpr size_t kLargeArrayPrefix = 16;

// Arrays get the stock collector's sizes up to 2048, and then at least 4096. So exactly the same
// arrays start at their block's base, and GC.free(array.ptr), which frees only those, keeps the
// arrays that stock keeps.
inline constexpr gcx::ClassTable kArrayClassOf([](size_t class_size, size_t /*request*/) {
  constexpr std::array<size_t, 14> kStockSizes = {16,  32,  48,  64,  96,   128,  176,
                                                  256, 368, 512, 816, 1024, 1360, 2048};
  return class_size >= kMinLargeArrayBlock || std::ranges::count(kStockSizes, class_size) != 0;
});

constexpr size_t type_info_size(uint32_t attrs) {
  return (attrs & kStructFinal) != 0 ? kWordSize : 0;
}

// The bytes to add to a request for `size` bytes of data.
constexpr size_t metadata_size(size_t size, uint32_t attrs) {
  const size_t type_info = type_info_size(attrs);
  if ((attrs & kAppendable) == 0) return type_info;
  if (size < kMaxSmallArrayBlock - type_info) return 1 + type_info;
  if (size < kMaxMediumArrayBlock - 1 - type_info) return 2 + type_info;
  return kLargeArrayPrefix + 1;
}

// A type's size is a multiple of its alignment, so most requests rule out more than a granule's.
constexpr bool may_be_overaligned(size_t data_size) { return data_size % (2 * gcx::kGranule) == 0; }

// Likewise up to 2.110, where the runtime has added its metadata to the request.
constexpr bool may_hold_overaligned(size_t padded_size, uint32_t attrs) {
  const size_t size = padded_size - type_info_size(attrs);
  if ((attrs & kAppendable) == 0) return (attrs & kStructFinal) != 0 && may_be_overaligned(size);
  return (size - 1) % (2 * gcx::kGranule) < 2 && size > 2;
}

// The block must have kStructFinal. The word is null until the block's maker has filled it in.
inline const TypeInfo*& type_info_of(const Block& block) {
  const bool in_prefix = (block.attrs & kAppendable) != 0 && block.size >= kMinLargeArrayBlock;
  return *reinterpret_cast<const TypeInfo**>(in_prefix ? block.base + kWordSize
                                                       : block.end() - kWordSize);
}

// Either may be null if there is nothing to copy.
inline void copy_bytes(std::byte* to, const std::byte* from, size_t size) {
  if (size != 0) std::memcpy(to, from, size);
}

// A block with kAppendable.
class ArrayBlock {
 public:
  explicit ArrayBlock(const Block& block) : block_(block) {}

  bool is_large() const { return block_.size >= kMinLargeArrayBlock; }
  std::byte* data() const { return block_.base + (is_large() ? prefix() : 0); }

  size_t capacity() const {
    if (is_large()) return block_.size - prefix() - 1;
    return block_.size - type_info_size(block_.attrs) - (is_small() ? 1 : 2);
  }

 private:
  static constexpr int kGapShift = 40;
  static_assert(gcx::PageEntry::kMaxSpanPages * gcx::kPageSize <= size_t{1} << kGapShift);

  size_t prefix() const {
    return kLargeArrayPrefix +
           (field_at<uint64_t>(block_.base).load(std::memory_order_relaxed) >> kGapShift);
  }

  bool is_small() const { return block_.size <= kMaxSmallArrayBlock; }

  template <typename Length>
  static std::atomic_ref<Length> field_at(std::byte* address) {
    // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): a block with a size has a base.
    return std::atomic_ref(*reinterpret_cast<Length*>(address));
  }

  template <typename Use>
  auto with_length(Use use) const {
    if (is_small()) return use(field_at<uint8_t>(block_.base + capacity()));
    if (!is_large()) return use(field_at<uint16_t>(block_.base + capacity()));
    return use(field_at<uint64_t>(block_.base));
  }

 public:
  // Relaxed: the length orders nothing, it only decides who may append.
  size_t used() const {
    return with_length([](auto length) -> size_t {
      return length.load(std::memory_order_relaxed) & low_bits(kGapShift);
    });
  }

  // For a new block. Only a large one can have a gap.
  void start(size_t used, size_t gap = 0) const {
    with_length(
        [&](auto length) { length.store(used | gap << kGapShift, std::memory_order_relaxed); });
  }

  // As that, for one that is not large and has no TypeInfo. It needs no branch, since the byte
  // before a small block's length is data that has yet to be written, and so may as well be zero.
  void start_plain(size_t used) const {
    const auto tail = static_cast<uint16_t>(is_small() ? used << 8 : used);
    std::memcpy(block_.end() - sizeof tail, &tail, sizeof tail);
  }

  // Adds to the used length, if that reaches just to `end` and there is room. The block must have
  // no TypeInfo, and no other thread may be appending. Always false if it has a gap.
  [[gnu::always_inline]] bool try_to_append(const std::byte* end, size_t more) const {
    const auto append = [more](auto length, size_t used, size_t capacity) {
      if (length.load(std::memory_order_relaxed) != used || used + more > capacity) [[unlikely]]
        return false;
      length.store(used + more, std::memory_order_relaxed);
      return true;
    };
    const auto [base, size, attrs] = block_;
    if (more >= size) return false;  // Or the sum could wrap.
    if (is_small()) return append(field_at<uint8_t>(base + size - 1), end - base, size - 1);
    if (!is_large()) return append(field_at<uint16_t>(base + size - 2), end - base, size - 2);
    return append(field_at<uint64_t>(base), end - base - kLargeArrayPrefix,
                  size - kLargeArrayPrefix - 1);
  }

  // Changes the used length if it is `expected`, in one step if `atomic`.
  bool replace_used(size_t expected, size_t used, bool atomic) const {
    return with_length([&](auto length) {
      auto seen = length.load(std::memory_order_relaxed);
      if ((seen & low_bits(kGapShift)) != expected) return false;
      const size_t replaced = seen - expected + used;
      if (atomic) return length.compare_exchange_strong(seen, replaced);
      length.store(replaced, std::memory_order_relaxed);
      return true;
    });
  }

 private:
  Block block_;
};

}  // namespace dgcx::druntime
