#include "gcx/track/kernel_tracker.h"

#include <unistd.h>

#include <algorithm>

#include "arch/linux/machine.h"
#include "arch/linux/unseen_writers.h"
#include "base/mapping.h"
#include "gcx/heap/size_class.h"

namespace dgcx::gcx {

const char* KernelTracker::start() {
  if (!keeper_.start("dgcx-track")) return "a thread could not be started";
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
  keeper_.post_last(
      [](void* argument) {
        auto& self = *static_cast<KernelTracker*>(argument);
        self.protection_.uncover_all();
        // A write to an armed huge page has split it.
        if (arch::huge_pages() == arch::HugePages::kAllowed) {
          for (uintptr_t at = self.covered_.begin; at < self.covered_.end; at += kChunkSize) {
            if (self.protection_.is_full_of_small_pages(at, at + kChunkSize))
              restore_huge_page(at, kChunkSize);
          }
        }
        self.protection_.close();
      },
      this);
}

bool KernelTracker::take_written(Range heap, std::span<const Range> parts,
                                 thread::RangeVisitor visit) {
  bool known = false;
  keeper_.run([&] {
    if (heap.end > covered_.end) {
      if (!protection_.cover(std::max(heap.begin, covered_.end), heap.end)) return;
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
  keeper_.is_serving() ? keeper_.run(survey) : survey();
  return writers.reason();
}

void KernelTracker::relax() {
  keeper_.post(
      [](void* argument) {
        // In pieces, since each call keeps the program from mapping memory.
        constexpr size_t kPiece = 16 * kMiB;
        const auto& self = *static_cast<KernelTracker*>(argument);
        for (uintptr_t at = self.covered_.begin; at < self.covered_.end; at += kPiece)
          self.protection_.disarm(at, std::min(at + kPiece, self.covered_.end));
      },
      this);
}

void KernelTracker::forget() {
  keeper_.forget();
  protection_ = {};
}

}  // namespace dgcx::gcx
