#include "gcx/mark/marking_team.h"

#include <new>
#include <utility>

#include "base/mapping.h"
#include "gcx/mark/rescan.h"

namespace dgcx::gcx {

bool MarkingTeam::open() {
  lead_ = new_marker();
  if (lead_ != nullptr) spare_[spare_count_++] = lead_;
  return lead_ != nullptr;
}

Marker* MarkingTeam::new_marker() {
  void* memory = map_memory(sizeof(Marker));
  return memory == nullptr ? nullptr : new (memory) Marker(shared_);
}

void MarkingTeam::help() {
  Marker* marker = new_marker();
  if (marker == nullptr) return;
  marker->serve_as_helper([this] { return helpers_.is_ending(); });
  unmap_memory(marker, sizeof(Marker));
}

void MarkingTeam::begin(const MarkTarget& target, bool in_parallel, Duration deadline) {
  shared_.begin(target, in_parallel && helpers_.size() != 0, deadline);
}

MarkTotals MarkingTeam::drain() {
  MarkTotals totals;
  for (;;) {
    lead_->drain_as_lead();
    totals.add(lead_->take_totals());
    totals.add(shared_.take_helper_totals());
    if (!std::exchange(totals.dropped_work, false)) return totals;
    rescan_marked_blocks();
  }
}

// Dropped work was for blocks that are marked, so this finds all of it again. A pass that drops
// more has also marked more, so the passes end.
void MarkingTeam::rescan_marked_blocks() {
  const MarkTarget& target = shared_.target();
  const SpanTable& spans = *target.spans;
  Rescan rescan(spans.map(), target.live, *lead_);
  spans.for_each_slot(spans.starts(), [&](const Slot& slot) {
    if (State::load(slot.state).colour() == target.live) rescan.add_block(slot.block());
  });
  rescan.finish();
}

Marker* MarkingTeam::borrow() {
  const Locked locked(spare_lock_);
  if (lent_count_ == spare_.size()) return nullptr;
  Marker* marker = spare_count_ != 0 ? spare_[--spare_count_] : new_marker();
  if (marker != nullptr) ++lent_count_;
  return marker;
}

void MarkingTeam::give_back(Marker* marker) {
  marker->hand_over();
  const Locked locked(spare_lock_);
  spare_[spare_count_++] = marker;
  --lent_count_;
}

void MarkingTeam::drop_work() {
  lead_->hand_over();
  shared_.drop_work();
}

void MarkingTeam::forget_helpers() {
  shared_.forget_helpers();
  helpers_.forget();
  // Any marker may have been lent, and left halfway through a slice.
  spare_lock_.reset();
  lent_count_ = 0;
  spare_count_ = 0;
  spare_[spare_count_++] = new (lead_) Marker(shared_);
}

}  // namespace dgcx::gcx
