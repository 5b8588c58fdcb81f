#include "gcx/heap/address_space.h"

#include <algorithm>

#include "arch/linux/machine.h"
#include "base/clock.h"
#include "base/mapping.h"
#include "gcx/heap/size_class.h"

namespace dgcx::gcx {
namespace {

constexpr size_t kAreaCount = static_cast<size_t>(Area::kCount);
constexpr size_t kMaxCapacity = 1024 * kGiB;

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
    default:
      return kChunkPages / 8;
  }
}

constexpr size_t huge_pages_from(Area area) {
  return area == Area::kBlocks ? kSmallPagedBytes : kChunkSize;
}

size_t area_size(Area area, size_t chunks) {
  return round_up(chunks * bytes_per_chunk(area), kChunkSize);
}

size_t total_size(size_t chunks) {
  size_t total = kChunkSize;  // For alignment.
  for (size_t i = 0; i < kAreaCount; ++i) total += area_size(static_cast<Area>(i), chunks);
  return total;
}

// The top byte of these addresses is a control character, and they are clear of the sanitizers'
// shadow memory. The offset keeps the layout as unpredictable as the stack's.
uintptr_t preferred_start() {
  constexpr uintptr_t kLowest = 0x1400'0000'0000;
  constexpr uintptr_t kSpread = 0x0400'0000'0000;
  const uintptr_t noise = address_of(__builtin_frame_address(0)) / kGranule + now().count();
  return kLowest + noise * kChunkSize % kSpread;
}

bool can_map_at(uintptr_t address) {
  if (!commit_unreserved(address, os_page_size())) return false;
  unmap_memory(pointer_to(address), os_page_size());
  return true;
}

}  // namespace

bool AddressSpace::open(size_t capacity) {
  const size_t limit = arch::address_space_limit();
  const uintptr_t preferred = preferred_start();
  size_t chunks = divide_up(std::min({capacity, limit, kMaxCapacity}), kChunkSize);
  if (limit != SIZE_MAX && can_map_at(preferred)) {
    lay_out(preferred, chunks);
    return true;
  }
  for (; chunks != 0; chunks /= 2) {
    const uintptr_t start = reserve_addresses(preferred, total_size(chunks));
    if (start == 0) continue;
    reserved_ = true;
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

bool AddressSpace::commit(size_t chunks) {
  if (chunks > capacity_chunks_) return false;
  for (size_t i = 0; i < kAreaCount; ++i) {
    if (!commit_area(static_cast<Area>(i), chunks)) return false;
  }
  committed_chunks_ = std::max(committed_chunks_, chunks);
  return true;
}

bool AddressSpace::commit_area(Area area, size_t chunks) {
  Extent& extent = areas_[static_cast<size_t>(area)];
  const size_t wanted = round_up(chunks * bytes_per_chunk(area), os_page_size());
  if (wanted <= extent.committed) return true;
  const auto commit_range = reserved_ ? commit_reserved : commit_unreserved;
  if (!commit_range(extent.start + extent.committed, wanted - extent.committed)) return false;
  const size_t huge_from = std::max(extent.committed, huge_pages_from(area));
  if (wanted > huge_from) prefer_huge_pages(extent.start + huge_from, wanted - huge_from);
  extent.committed = wanted;
  return true;
}

}  // namespace dgcx::gcx
