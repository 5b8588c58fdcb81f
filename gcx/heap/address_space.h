// One range of addresses that holds the heap and, beside it, every table that describes the heap.
//
// Each area has room for a full heap, so none ever moves and readers need no lock. The range is
// placed where neither small integers nor text look like pointers into it.
//
// It is only chosen, far from where the kernel places mappings, and each part is mapped when it is
// needed. A reservation would count against `ulimit -v`, and make mlockall() fail. Only where the
// system has no such addresses is the range reserved, wherever it fits.
//
// Not thread-safe.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "base/mapping.h"
#include "base/math.h"

namespace dgcx::gcx {

enum class Area : uint8_t {
  kBlocks,
  kStates,
  kPageEntries,
  kSpans,
  kScannedFits,
  kPointerFreeFits,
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
  // One bit for each chunk:
  kScannedChunks,
  kAbsentChunks,
  kDecidedChunks,
  kHugeChunks,
  kCount,
};

// The tables add less than as much again.
inline constexpr size_t kMaxCapacity = 1024 * kGiB;
// About one for each block.
inline constexpr size_t kMaxStates = 32 * kGiB;

// What kPageEntries and kSpans hold for each page.
inline constexpr size_t kPageEntryBytes = 8;
inline constexpr size_t kSpanBytes = 32;

struct ChunkRange {
  size_t first = 0;
  size_t end = 0;
};

// Each stretch of huge or of unmapped chunks splits a mapping, and a process may have only 65,530.
inline constexpr size_t kMostStretches = 2048;

class AddressSpace {
 public:
  // Makes room for a heap of `capacity` bytes, or of as much as the system allows.
  bool open(size_t capacity);

  size_t capacity_chunks() const { return capacity_chunks_; }

  // With small pages. Unless there is no memory, every table but the states then reaches past them.
  Committed map_chunks(ChunkRange range);
  // The tables stay.
  bool unmap_chunks(ChunkRange range) const;
  // Returns how many bytes of states are then usable, or 0.
  size_t grow_states(size_t bytes);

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
  Committed commit(uintptr_t address, size_t size) const;
  bool describe(size_t chunks);
  bool grow_table(Area area, size_t bytes);

  std::array<Extent, static_cast<size_t>(Area::kCount)> areas_{};
  size_t capacity_chunks_ = 0;
  bool is_reserved_ = false;
};

}  // namespace dgcx::gcx
