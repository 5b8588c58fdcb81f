#include "gcx/heap/address_space.h"

#include <algorithm>

#include "base/clock.h"
#include "base/mapping.h"
#include "gcx/heap/fit_index.h"
#include "gcx/heap/size_class.h"

namespace dgcx::gcx {
namespace {

constexpr size_t kAreaCount = static_cast<size_t>(Area::kCount);

constexpr size_t bytes_per_chunk(Area area) {
  switch (area) {
    case Area::kBlocks:
      return kChunkSize;
    case Area::kStates:
      // A freed state array serves only its own size, so allow for a full heap of each size.
      return 2 * kMaxStateBytes * (kChunkPages / kMinSpanPages);
    case Area::kPageEntries:
      return kChunkPages * kPageEntryBytes;
    case Area::kSpans:
      return kChunkPages * kSpanBytes;
    case Area::kScannedFits:
    case Area::kPointerFreeFits:
      return sizeof(FitIndex::Entry);
    default:
      return area >= Area::kScannedChunks ? 1 : kChunkPages / 8;
  }
}

// A table that is smaller than a huge page lies close to the next, and shares its page tables.
size_t area_size(Area area, size_t chunks) {
  const size_t bytes = chunks * bytes_per_chunk(area);
  if (area == Area::kStates && bytes > kMaxStates) return kMaxStates;
  return round_up(bytes, area <= Area::kSpans ? kChunkSize : os_page_size());
}

size_t total_size(size_t chunks) {
  size_t total = kChunkSize;  // For alignment.
  for (size_t i = 0; i < kAreaCount; ++i) total += area_size(static_cast<Area>(i), chunks);
  return total;
}

// The top byte of these addresses is a control character. They are above the sanitizers' shadow
// memory, and above where the kernel starts its mappings if the stack has no limit. The offset
// keeps the layout as unpredictable as the stack's.
uintptr_t preferred_start() {
  constexpr uintptr_t kLowest = 0x1600'0000'0000;
  constexpr uintptr_t kSpread = 0x0800'0000'0000;
  const uintptr_t noise = address_of(__builtin_frame_address(0)) / kGranule + now().count();
  return kLowest + noise * kChunkSize % kSpread;
}

bool can_map_at(uintptr_t address) {
  if (commit_unreserved(address, os_page_size()) != Committed::kYes) return false;
  unmap_memory(pointer_to(address), os_page_size());
  return true;
}

}  // namespace

bool AddressSpace::open(size_t capacity) {
  constexpr int kMostPlaces = 8;
  size_t chunks = divide_up(std::min(capacity, kMaxCapacity), kChunkSize);
  for (int place = 0; place < kMostPlaces; ++place) {
    const uintptr_t start = preferred_start();
    if (!can_map_at(start) || !are_addresses_vacant(start, total_size(chunks))) continue;
    lay_out(start, chunks);
    return true;
  }
  for (; chunks != 0; chunks /= 2) {
    const uintptr_t start = reserve_addresses(preferred_start(), total_size(chunks));
    if (start == 0) continue;
    is_reserved_ = true;
    lay_out(round_up(start, kChunkSize), chunks);
    return true;
  }
  return false;
}

void AddressSpace::lay_out(uintptr_t start, size_t chunks) {
  capacity_chunks_ = chunks;
  for (size_t i = 0; i < kAreaCount; ++i) {
    areas_[i].start = start;
    start += area_size(static_cast<Area>(i), chunks);
  }
}

Committed AddressSpace::commit(uintptr_t address, size_t size) const {
  if (!is_reserved_) return commit_unreserved(address, size);
  return commit_reserved(address, size) ? Committed::kYes : Committed::kNoMemory;
}

Committed AddressSpace::map_chunks(ChunkRange range) {
  if (range.end > capacity_chunks_) return Committed::kNoMemory;
  const uintptr_t start = address_of(start_of<std::byte>(Area::kBlocks)) + range.first * kChunkSize;
  const size_t bytes = (range.end - range.first) * kChunkSize;
  const Committed outcome = commit(start, bytes);
  if (outcome == Committed::kNoMemory) return outcome;
  if (!describe(range.end)) {
    if (outcome == Committed::kYes) unmap_chunks(range);
    return Committed::kNoMemory;
  }
  if (outcome == Committed::kYes) avoid_huge_pages(start, bytes);
  return outcome;
}

bool AddressSpace::unmap_chunks(ChunkRange range) const {
  const uintptr_t start = address_of(start_of<std::byte>(Area::kBlocks)) + range.first * kChunkSize;
  const size_t bytes = (range.end - range.first) * kChunkSize;
  return is_reserved_ ? reserve_again(start, bytes) : unmap_memory(pointer_to(start), bytes);
}

bool AddressSpace::describe(size_t chunks) {
  for (auto i = static_cast<size_t>(Area::kPageEntries); i < kAreaCount; ++i) {
    const auto area = static_cast<Area>(i);
    if (!grow_table(area, chunks * bytes_per_chunk(area))) return false;
  }
  return true;
}

size_t AddressSpace::grow_states(size_t bytes) {
  // Enough for the first chunks, whatever they come to hold.
  bytes = std::max(bytes, bytes_per_chunk(Area::kStates));
  return grow_table(Area::kStates, bytes) ? areas_[static_cast<size_t>(Area::kStates)].committed
                                          : 0;
}

// Mapping ahead keeps the number of system calls logarithmic.
bool AddressSpace::grow_table(Area area, size_t bytes) {
  Extent& extent = areas_[static_cast<size_t>(area)];
  if (bytes <= extent.committed) return true;
  const size_t ahead =
      round_up(bytes + bytes / 4, bytes > kChunkSize ? kChunkSize : os_page_size());
  const size_t wanted = std::min(ahead, area_size(area, capacity_chunks_));
  if (wanted < bytes ||
      commit(extent.start + extent.committed, wanted - extent.committed) != Committed::kYes) {
    return false;
  }
  const size_t huge_from = std::max(extent.committed, kChunkSize);
  if (wanted > huge_from) prefer_huge_pages(extent.start + huge_from, wanted - huge_from);
  extent.committed = wanted;
  return true;
}

}  // namespace dgcx::gcx
