#include "gcx/dirty/kernel_tracker.h"

#include <algorithm>
#include <utility>

#include "arch/linux/mappings.h"
#include "base/math.h"

namespace dgcx::gcx {

const char* KernelTracker::open(uintptr_t /*heap_base*/) {
  covered_ = to_disarm_ = to_mend_ = {};
  return protection_.open();
}

void KernelTracker::disarm_for_good() { protection_.uncover_all(); }

bool KernelTracker::may_be_split(Range chunk) const {
  return protection_.is_full_of_small_pages(chunk.begin, chunk.end);
}

bool KernelTracker::take_written(Range heap, std::span<const Range> parts, RangeVisitor visit) {
  bool known = false;
  keeper_.run([&] {
    to_disarm_ = to_mend_ = {};
    // The kernel passes over holes, and leaves alone what is covered already.
    if (std::exchange(has_new_mappings_, false) || heap.end > covered_.end) {
      if (!protection_.cover(heap.begin, heap.end)) return;
      covered_ = heap;
    }
    known = std::ranges::all_of(
        parts, [&](Range part) { return protection_.take_written(part.begin, part.end, visit); });
  });
  return known;
}

// To cover part of a mapping would split it, and the program could then not mremap() it. A shared
// one can be written through other page tables.
bool KernelTracker::cover_outside(Range pages) {
  bool is_covered = false;
  keeper_.run([&] {
    const std::optional<Range> whole = arch::private_mappings_around(pages);
    is_covered = whole && protection_.cover(whole->begin, whole->end);
  });
  return is_covered;
}

bool KernelTracker::take_written_outside(Range pages, RangeVisitor visit) {
  bool known = false;
  keeper_.run([&] { known = protection_.take_written(pages.begin, pages.end, visit); });
  return known;
}

void KernelTracker::relax(Range /*heap*/) {
  keeper_.run([&] { to_disarm_ = to_mend_ = covered_; });
}

void KernelTracker::tend() {
  // In pieces, since each call keeps the program from mapping memory.
  constexpr size_t kPiece = 16 * kMiB;
  while (to_disarm_.size() != 0 && !keeper_.is_wanted()) {
    const uintptr_t end = std::min(to_disarm_.begin + kPiece, to_disarm_.end);
    protection_.disarm(std::exchange(to_disarm_.begin, end), end);
  }
  while (to_mend_.size() != 0 && keeper_.rest(std::chrono::microseconds(50)))
    mend_first_chunk(to_mend_);
}

void KernelTracker::forget() {
  KeptTracker::forget();
  protection_.forget();
}

}  // namespace dgcx::gcx
