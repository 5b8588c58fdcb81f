#include "gcx/mark/shared_work.h"

#include <utility>

namespace dgcx::gcx {

void SharedWork::begin(const MarkTarget& target, bool wake_helpers) {
  const Locked locked(lock_);
  target_ = target;
  wake_helpers_ = wake_helpers;
  update_wanted();
}

MarkTotals SharedWork::take_helper_totals() {
  const Locked locked(lock_);
  return std::exchange(helper_totals_, {});
}

void SharedWork::drop_work() {
  const Locked locked(lock_);
  backlog_.clear();
  helper_totals_ = {};
}

void SharedWork::trim() {
  constexpr size_t kKeptBytes = 256 * kKiB;
  const Locked locked(lock_);
  if (backlog_.empty() && backlog_.mapped_bytes() > kKeptBytes) backlog_.release();
}

bool SharedWork::put(std::span<const Work> work) {
  lock_.lock();
  const bool stored = backlog_.size() + work.size() <= backlog_limit() && backlog_.append(work);
  peak_backlog_size_ = std::max(peak_backlog_size_, backlog_.size());
  update_wanted();
  unlock_and_announce(wake_helpers_ ? 1 : 0);
  return stored;
}

size_t SharedWork::take_as_lead(std::span<Work> room) {
  lock_.lock();
  lead_is_waiting_ = true;
  wait_until([this] { return !backlog_.empty() || busy_helpers_ == 0; });
  lead_is_waiting_ = false;
  return take(room, waiting_ + 1);
}

size_t SharedWork::take_as_helper(std::span<Work> room, FunctionRef<bool()> is_dismissed) {
  lock_.lock();
  wait_until([&] { return has_work_for_helpers() || is_dismissed(); });
  if (!has_work_for_helpers()) return take({}, 1);
  ++busy_helpers_;
  return take(room, waiting_ + 1);
}

size_t SharedWork::take_for_slice(std::span<Work> room) {
  lock_.lock();
  if (!backlog_.empty()) ++busy_helpers_;
  return take(room, 2);  // Another thread may come to assist.
}

void SharedWork::add_totals(const MarkTotals& totals) {
  const Locked locked(lock_);
  helper_totals_.add(totals);
}

bool SharedWork::is_idle() {
  const Locked locked(lock_);
  return backlog_.empty() && busy_helpers_ == 0;
}

void SharedWork::finish_work() {
  lock_.lock();
  if (--busy_helpers_ == 0 && lead_is_waiting_) return unlock_and_announce(INT_MAX);
  lock_.unlock();
}

void SharedWork::forget_helpers() {
  lock_.reset();
  backlog_ = {};  // It may have been growing.
  busy_helpers_ = 0;
  waiting_ = 0;
}

// A pass that overflows a sixteenth of the heap has marked an eighth of it, so rescans are few.
size_t SharedWork::backlog_limit() const {
  return std::max(target_.spans->map().extent() / 16, kMiB) / sizeof(Work);
}

// Needs the lock, and releases it.
size_t SharedWork::take(std::span<Work> room, size_t takers) {
  const size_t count = std::min(room.size(), divide_up(backlog_.size(), takers));
  std::copy(backlog_.end() - count, backlog_.end(), room.begin());
  backlog_.resize(backlog_.size() - count);
  update_wanted();
  if (backlog_.empty()) {
    lock_.unlock();
  } else {
    unlock_and_announce(wake_helpers_ ? 1 : 0);
  }
  return count;
}

// Needs the lock, and releases it meanwhile.
void SharedWork::wait_until(FunctionRef<bool()> condition) {
  constexpr int kPolls = 50'000;  // Tens of microseconds: a busy marker shares within that time.
  for (Bell::Ticket ticket = bell_.ticket(); !condition(); ticket = bell_.ticket()) {
    ++waiting_;
    update_wanted();
    lock_.unlock();
    if (!spin_until([&] { return bell_.has_rung_since(ticket); }, kPolls)) bell_.wait(ticket);
    lock_.lock();
    --waiting_;
  }
}

void SharedWork::unlock_and_announce(int sleepers_to_wake) {
  lock_.unlock();
  bell_.ring(sleepers_to_wake);
}

void SharedWork::update_wanted() {
  wanted_.store(wake_helpers_ && waiting_ != 0 && backlog_.empty(), std::memory_order_relaxed);
}

}  // namespace dgcx::gcx
