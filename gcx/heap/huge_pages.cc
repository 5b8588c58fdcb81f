#include "gcx/heap/huge_pages.h"

#include "arch/linux/machine.h"
#include "base/mapping.h"

namespace dgcx::gcx {

void HugePages::attach(const AddressSpace& space) {
  base_ = address_of(space.start_of<std::byte>(Area::kBlocks));
  decided_ = Bitmap(space.start_of<uint64_t>(Area::kDecidedChunks));
  huge_ = Bitmap(space.start_of<uint64_t>(Area::kHugeChunks));
}

bool HugePages::is_decided(const PageRange& range) const {
  for (size_t chunk = range.first / kChunkPages; chunk * kChunkPages < range.end(); ++chunk) {
    if (!decided_.peek(chunk)) return false;
  }
  return true;
}

bool HugePages::is_likely_sparse(const void* block, Pool pool) const {
  return trials_[static_cast<size_t>(pool)].has_failed.load(std::memory_order_relaxed) &&
         !huge_.peek((address_of(block) - base_) / kChunkSize);
}

void HugePages::decide(const PageRange& range, Pool pool, Density density, size_t heap_chunks) {
  const size_t first = range.first / kChunkPages;
  const size_t end = divide_up(range.end(), kChunkPages);
  for (size_t chunk = first; (chunk = decided_.next_clear(chunk, end)) != end; ++chunk) {
    const bool wants = density == Density::kFull
                           ? chunk >= kSmallPagedChunks
                           : earns_huge_page(trials_[static_cast<size_t>(pool)], chunk, range);
    if (wants && (huge_.test(chunk - 1) || may_split_mappings(heap_chunks))) huge_.set(chunk);
  }
  for (size_t chunk = first; (chunk = huge_.next_set(chunk, end)) != end;) {
    const size_t start = chunk;
    chunk = huge_.next_clear(chunk, end);
    if (decided_.next_clear(start, chunk) != chunk) advise(prefer_huge_pages, start, chunk);
  }
  decided_.set_range(first, end);
}

bool HugePages::earns_huge_page(Trial& trial, size_t chunk, const PageRange& unwritten) const {
  const size_t page = chunk * kChunkPages;
  if (trial.rest != 0) {
    --trial.rest;
  } else if (chunk >= kSmallPagedChunks) {
    const bool overlaps = unwritten.first < trial.end_page && unwritten.end() > trial.first_page;
    judge(trial, overlaps ? unwritten.first : trial.end_page);
    if (trial.credit != 0) {
      --trial.credit;
      ++trial.dense_chunks;
      return true;
    }
  }
  if (trial.end_page != page) trial.first_page = page;
  trial.end_page = page + kChunkPages;
  return false;
}

void HugePages::judge(Trial& trial, size_t end_page) const {
  // A small heap has no quarter to speak of, so it is given this much until it disappoints.
  constexpr size_t kBenefitOfDoubt = 4;
  constexpr size_t kLongestRest = 16;
  constexpr size_t kMostPagesAskedFor = 2 * kChunkPages;
  const size_t tried_pages = less(end_page, trial.first_page);
  if (tried_pages < kChunkPages / 4) return;
  const size_t bytes = std::min(tried_pages, kMostPagesAskedFor) * kPageSize;
  const uintptr_t end = base_ + end_page * kPageSize;
  if (arch::written_bytes_in({end - bytes, end}) >= bytes / 5 * 4) {
    trial.dense_chunks += divide_up(tried_pages, kChunkPages);
    trial.credit = trial.dense_chunks / 4 + less(kBenefitOfDoubt, 2 * trial.failures);
  } else {
    trial.dense_chunks = 0;
    trial.rest = std::min(trial.failures++, kLongestRest);
  }
  trial.has_failed.store(trial.dense_chunks == 0, std::memory_order_relaxed);
  trial.first_page = trial.end_page = 0;
}

void HugePages::keep_holes_in(size_t chunk, size_t heap_chunks) {
  if (!huge_.test(chunk)) return;
  const size_t first = may_split_mappings(heap_chunks) ? chunk : huge_.start_of_set(0, chunk);
  advise(avoid_huge_pages, first, chunk + 1);
  huge_.clear_range(first, chunk + 1);
  decided_.clear(chunk);
}

void HugePages::note_unmapped(size_t chunk) {
  huge_.clear(chunk);
  decided_.clear(chunk);
}

bool HugePages::may_split_mappings(size_t heap_chunks) const {
  return huge_.count_stretches(heap_chunks) < kMostStretches;
}

void HugePages::advise(void (*advice)(uintptr_t, size_t), size_t first_chunk,
                       size_t end_chunk) const {
  advice(base_ + first_chunk * kChunkSize, (end_chunk - first_chunk) * kChunkSize);
}

}  // namespace dgcx::gcx
