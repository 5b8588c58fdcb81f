// One range of addresses that holds the heap and, beside it, every table that describes the heap.
//
// Each area has a fixed number of bytes for each chunk of heap, so all grow together and none
// ever moves: readers need no lock. The range is placed where neither small integers nor text
// look like pointers into it.
//
// Normally it is reserved up front. Under `ulimit -v` a reservation would starve malloc, so there
// the range is only chosen, far from where the kernel places mappings, and is mapped as it grows.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "base/math.h"

namespace dgcx::gcx {

enum class Area : uint8_t {
  kBlocks,
  kStates,
  kPageEntries,
  kSpans,
  // One bit for each page:
  kScannedFree,
  kPointerFreeFree,
  kTouched,
  kIdle,
  kSpanStarts,
  kUnswept,
  kFinalizable,
  kDoomed,
  kNursery,
  kRetagged,
  kScannedChunks,  // Uses only one for each chunk.
  kCount,
};

// What kPageEntries and kSpans hold for each page.
inline constexpr size_t kPageEntryBytes = 8;
inline constexpr size_t kSpanBytes = 32;

// Huge pages would add megabytes to a small program, so the heap starts with ordinary ones.
inline constexpr size_t kSmallPagedBytes = 8 * kMiB;

class AddressSpace {
 public:
  // Makes room for a heap of `capacity` bytes, or of as much as the system allows.
  bool open(size_t capacity);

  size_t capacity_chunks() const { return capacity_chunks_; }
  size_t committed_chunks() const { return committed_chunks_; }

  // Makes every area usable for a heap of this many chunks. Not thread-safe.
  bool commit(size_t chunks);

  template <typename T>
  T* start_of(Area area) const {
    return pointer_to<T>(areas_[static_cast<size_t>(area)].start);
  }

 private:
  struct Extent {
    uintptr_t start = 0;
    size_t committed = 0;
  };

  void lay_out(uintptr_t start, size_t chunks);
  bool commit_area(Area area, size_t chunks);

  std::array<Extent, static_cast<size_t>(Area::kCount)> areas_{};
  size_t capacity_chunks_ = 0;
  size_t committed_chunks_ = 0;
  bool reserved_ = false;
};

}  // namespace dgcx::gcx
