#include "gcx/dirty/kernel_tracker.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "arch/linux/machine.h"
#include "arch/linux/unseen_writers.h"
#include "base/mapping.h"
#include "gcx/heap/size_class.h"

namespace dgcx::gcx {

const char* KernelTracker::start() {
  if (!keeper_.service().staff(1)) return "a thread could not be started";
  const char* refusal = nullptr;
  keeper_.run([&] {
    covered_ = {};
    refusal = protection_.open();
  });
  if (refusal != nullptr) stop({});
  return refusal;
}

void KernelTracker::stop(Range heap) {
  keeper_.run([&] { covered_ = heap; });
  keeper_.post(Callback::to<&KernelTracker::wind_up>(*this));
  keeper_.service().ask_to_end();
}

void KernelTracker::wind_up() {
  protection_.uncover_all();
  // A write to an armed huge page has split it.
  if (arch::huge_pages() == arch::HugePages::kAllowed) {
    for (uintptr_t at = covered_.begin; at < covered_.end; at += kChunkSize) {
      if (protection_.is_full_of_small_pages(at, at + kChunkSize))
        restore_huge_page(at, kChunkSize);
    }
  }
  protection_.close();
}

bool KernelTracker::take_written(Range heap, std::span<const Range> parts, RangeVisitor visit) {
  bool known = false;
  keeper_.run([&] {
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

const char* KernelTracker::blind_spot() {
  arch::UnseenWriters writers;
  const auto survey = [&, caller = gettid()] { writers = arch::UnseenWriters::survey(caller); };
  // The program's own table of descriptors may be full.
  keeper_.service().is_staffed() ? keeper_.run(survey) : survey();
  return writers.reason();
}

void KernelTracker::relax() { keeper_.post(Callback::to<&KernelTracker::disarm_all>(*this)); }

void KernelTracker::disarm_all() {
  // In pieces, since each call keeps the program from mapping memory.
  constexpr size_t kPiece = 16 * kMiB;
  for (uintptr_t at = covered_.begin; at < covered_.end; at += kPiece)
    protection_.disarm(at, std::min(at + kPiece, covered_.end));
}

void KernelTracker::forget() {
  keeper_.forget();
  protection_ = {};
}

}  // namespace dgcx::gcx
