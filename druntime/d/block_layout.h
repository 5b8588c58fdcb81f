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

// By the size of the block, and by that of the data in one without a TypeInfo.
inline constexpr gcx::WindowTable kArrayWindowOf([](size_t size) { return kArrayClassOf[size]; });
inline constexpr gcx::WindowTable kArrayWindowFor([](size_t size) {
  const size_t padded = size + (size < kMaxSmallArrayBlock ? 1 : 2);
  return padded <= kMaxMediumArrayBlock ? kArrayClassOf[padded] : gcx::kNoClass;
});
static_assert(gcx::WindowTable::kMaxSize == kMaxMediumArrayBlock);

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

// An array that has neither a TypeInfo nor a gap, and that no other thread is appending to. Its
// capacity tells where its length is.
struct PlainArrayData {
  std::byte* data;
  size_t capacity;

  static PlainArrayData in(const Block& block) {
    if (block.size >= kMinLargeArrayBlock)
      return {block.base + kLargeArrayPrefix, block.size - kLargeArrayPrefix - 1};
    return {block.base, block.size - (block.size <= kMaxSmallArrayBlock ? 1 : 2)};
  }

  bool is_large() const { return capacity >= kMinLargeArrayBlock - kLargeArrayPrefix - 1; }

  // Changes the used length if that is `used` and there is room. Always false if there is a gap.
  [[gnu::always_inline]] bool try_to_resize(size_t used, size_t new_used) const {
    const auto replace = [&]<typename Length>(Length* place) {
      const std::atomic_ref length(*place);
      if (length.load(std::memory_order_relaxed) != used) [[unlikely]]
        return false;
      length.store(new_used, std::memory_order_relaxed);
      return true;
    };
    if (new_used > capacity) [[unlikely]]
      return false;
    if (capacity < kMaxSmallArrayBlock) return replace(reinterpret_cast<uint8_t*>(data + capacity));
    if (!is_large()) return replace(reinterpret_cast<uint16_t*>(data + capacity));
    return replace(reinterpret_cast<uint64_t*>(data - kLargeArrayPrefix));
  }
};

}  // namespace dgcx::druntime
