#include "gcx/dirty/kept_tracker.h"

#include <unistd.h>

#include "base/mapping.h"
#include "gcx/heap/size_class.h"
#include "thread/ring_watch.h"

namespace dgcx::gcx {

const char* KeptTracker::start(uintptr_t heap_base) {
  if (!keeper_.service().staff(1)) return "a thread could not be started";
  const char* refusal = nullptr;
  keeper_.run([&] { refusal = open(heap_base); });
  if (refusal != nullptr) stop({});
  return refusal;
}

void KeptTracker::stop(Range heap) {
  keeper_.run([&] { to_mend_at_end_ = heap; });
  keeper_.post(Callback::to<&KeptTracker::wind_up>(*this));
  keeper_.service().ask_to_end();
}

void KeptTracker::wind_up() {
  disarm_for_good();
  while (to_mend_at_end_.size() != 0) mend_first_chunk(to_mend_at_end_);
  memory_.close();
}

void KeptTracker::mend_first_chunk(Range& chunks) const {
  const Range chunk{chunks.begin, chunks.begin + kChunkSize};
  chunks.begin = chunk.end;
  if (may_be_split(chunk) && arch::huge_pages() == arch::HugePages::kAllowed)
    restore_huge_page(chunk.begin, chunk.size());
}

bool KeptTracker::read_outside(uintptr_t address, std::span<uintptr_t> words) {
  bool has_read = false;
  keeper_.run([&] { has_read = memory_.read(address, words); });
  return has_read;
}

const char* KeptTracker::blind_spot(Haste haste) {
  constexpr size_t kMostMappingsInPause = 1024;
  arch::UnseenWriters found;
  if (!keeper_.service().is_staffed()) {
    found.survey(gettid());
    found.read_mappings([](size_t /*count*/) { return true; });
    return reason_in(found);
  }
  // The program's own table of descriptors may be full.
  keeper_.run([&, caller = gettid()] {
    const bool may_put_off = haste == Haste::kWorldIsStopped && !owes_reading_;
    writers_.survey(caller);
    if (!is_crowded_ || (writers_.have_mappings_changed() && !may_put_off)) {
      writers_.read_mappings([&](size_t count) {
        is_crowded_ = count > kMostMappingsInPause;
        return !(may_put_off && is_crowded_);
      });
    }
    owes_reading_ = writers_.have_mappings_changed();
    found = writers_;
  });
  return reason_in(found);
}

// A ring that only one thread can see is never forgotten, since the next to ask may be another.
const char* KeptTracker::reason_in(const arch::UnseenWriters& found) {
  if (thread::has_made_unmapped_ring()) return arch::UnseenWriters::kHasRing;
  if (lasting_reason_ == nullptr) lasting_reason_ = found.reason_in_own_thread();
  return lasting_reason_ != nullptr ? lasting_reason_ : found.reason();
}

void KeptTracker::do_chores() {
  // The pause that has put it off has a use for this CPU.
  if (owes_reading_ && keeper_.rest(std::chrono::milliseconds(3))) {
    writers_.read_mappings([this](size_t /*count*/) { return !keeper_.is_wanted(); });
    owes_reading_ = writers_.have_mappings_changed();
  }
  tend();
}

void KeptTracker::forget() {
  keeper_.forget();
  memory_ = {};
  lasting_reason_ = nullptr;
}

}  // namespace dgcx::gcx
