// The heap's geometry: pages, chunks and size classes.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "base/math.h"
#include "gcx/block.h"

namespace dgcx::gcx {

// The unit in which spans are laid out. It is independent of the system's page size.
inline constexpr size_t kPageSize = 8 * kKiB;

// The unit in which the heap grows and is shared out between the pools: one huge page.
inline constexpr size_t kChunkSize = 2 * kMiB;
inline constexpr size_t kChunkPages = kChunkSize / kPageSize;

// Blocks with and without pointers never share a chunk, so that only the former are tracked.
enum class Pool : uint8_t { kScanned, kPointerFree };
inline constexpr size_t kPoolCount = 2;

constexpr Pool pool_for(Attrs attrs) {
  return scan_for(attrs) == Scan::kNothing ? Pool::kPointerFree : Pool::kScanned;
}

using SizeClass = uint8_t;

// About four to each doubling, and all of the stock collector's, so that arrays can have its
// capacities. There is no 80, 112 or 224: programs rely on the alignment that stock gives those.
inline constexpr auto kClassSizes = std::to_array<uint32_t>({
    0,    16,   32,    48,    64,    96,    128,   144,   160,   176,   192,
    256,  320,  368,   384,   448,   512,   640,   768,   816,   896,   1024,
    1280, 1360, 1536,  1792,  2048,  2560,  3072,  3584,  4096,  5120,  6144,
    7168, 8192, 10240, 12288, 14336, 16384, 20480, 24576, 28672, 32768,
});

inline constexpr SizeClass kNoClass = 0;
inline constexpr size_t kClassCount = kClassSizes.size();
// A large block has a span to itself.
inline constexpr SizeClass kLargeClass = kClassCount;
inline constexpr size_t kMaxClassSize = kClassSizes.back();

// A program may leave whole pages of such a block untouched.
constexpr bool may_be_partly_used(SizeClass size_class) {
  return kClassSizes[size_class] >= kPageSize;
}

struct SpanLayout {
  uint32_t block_size = 0;
  // offset * reciprocal >> 32 is offset / block_size for every offset in the span. Zero for the
  // pseudo-classes, whose only slot is the first.
  uint32_t reciprocal = 0;
  uint16_t pages = 0;
  uint16_t blocks = 0;
  // A power of two, with a byte that stays vacant for any spare room after the last block.
  uint32_t state_bytes = 0;

  constexpr size_t index_of(size_t offset) const { return offset * reciprocal >> 32; }
};

inline constexpr size_t kMinSpanPages = 4;
inline constexpr size_t kMinStateBytes = 16;
inline constexpr size_t kMaxStateBytes = kMinSpanPages * kPageSize / kGranule;

// The smallest span that holds two blocks and wastes under a thirty-second of itself.
constexpr SpanLayout layout_for(uint32_t block_size) {
  size_t bytes = kMinSpanPages * kPageSize;
  while (bytes < size_t{2} * block_size || bytes % block_size > bytes / 32) bytes += kPageSize;
  return {.block_size = block_size,
          .reciprocal = static_cast<uint32_t>(divide_up(size_t{1} << 32, block_size)),
          .pages = static_cast<uint16_t>(bytes / kPageSize),
          .blocks = static_cast<uint16_t>(bytes / block_size),
          .state_bytes = static_cast<uint32_t>(
              std::max(kMinStateBytes, std::bit_ceil(divide_up(bytes, block_size))))};
}

inline constexpr auto kLayouts = [] {
  std::array<SpanLayout, kClassCount + 1> layouts{};
  for (size_t c = 1; c < kClassCount; ++c) layouts[c] = layout_for(kClassSizes[c]);
  layouts[kLargeClass] = {.blocks = 1, .state_bytes = kMinStateBytes};
  return layouts;
}();

// Maps a request to its class with one load.
class ClassTable {
 public:
  // Gives each request the smallest class that fits and that suits(class size, request) accepts.
  template <typename Predicate>
  explicit constexpr ClassTable(Predicate suits) {
    SizeClass smallest = 1;
    for (size_t request = kGranule; request <= kMaxClassSize; request += kGranule) {
      while (kClassSizes[smallest] < request) ++smallest;
      SizeClass chosen = smallest;
      while (!suits(kClassSizes[chosen], request)) ++chosen;
      classes_[request / kGranule - 1] = chosen;
    }
  }

  // False for 0 as well as for large sizes.
  static constexpr bool covers(size_t size) { return size - 1 < kMaxClassSize; }

  // For a size that it covers.
  constexpr SizeClass operator[](size_t size) const { return classes_[(size - 1) / kGranule]; }

 private:
  std::array<SizeClass, kMaxClassSize / kGranule> classes_{};
};

// A type's size is a multiple of its alignment, so a block is as aligned as its request allows.
inline constexpr ClassTable kClassOf([](size_t class_size, size_t request) {
  return std::countr_zero(class_size) >= std::countr_zero(request);
});

}  // namespace dgcx::gcx
