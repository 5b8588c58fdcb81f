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
    watched_ = {};
    refusal = protection_.open();
  });
  if (refusal != nullptr) stop({});
  return refusal;
}

void KernelTracker::stop(Range heap) {
  keeper_.run([&] { watched_ = heap; });
  keeper_.post_last(
      [](void* argument) {
        auto& self = *static_cast<KernelTracker*>(argument);
        self.protection_.stop_watching();
        // A write to an armed huge page has split it.
        if (arch::huge_pages() == arch::HugePages::kAllowed) {
          for (uintptr_t at = self.watched_.begin; at < self.watched_.end; at += kRegionSize) {
            if (self.protection_.is_full_of_small_pages(at, at + kRegionSize))
              restore_huge_page(at, kRegionSize);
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
    if (heap.end > watched_.end) {
      if (!protection_.watch(std::max(heap.begin, watched_.end), heap.end)) return;
      watched_ = heap;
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
        for (uintptr_t at = self.watched_.begin; at < self.watched_.end; at += kPiece)
          self.protection_.disarm(at, std::min(at + kPiece, self.watched_.end));
      },
      this);
}

void KernelTracker::forget() {
  keeper_.forget();
  protection_ = {};
}

}  // namespace dgcx::gcx
