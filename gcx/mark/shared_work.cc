#include "gcx/mark/shared_work.h"

#include <utility>

namespace dgcx::gcx {
namespace {

bool enqueue(MappedVector<PackedWork>& queue, std::span<const Work> work) {
  const size_t size = queue.size();
  if (!queue.reserve(size + work.size())) return false;
  queue.resize(size + work.size());
  std::ranges::transform(work, queue.begin() + size, [](Work item) { return PackedWork(item); });
  return true;
}

}  // namespace

void SharedWork::begin(const MarkTarget& target, bool wake_helpers, Duration deadline) {
  const Locked locked(lock_);
  target_ = target;
  wake_helpers_ = wake_helpers;
  deadline_.store(deadline, std::memory_order_relaxed);
  carried_size_ = backlog_.size();
  update_wanted();
}

void SharedWork::set_deadline(Duration deadline) {
  const Locked locked(lock_);
  deadline_.store(deadline, std::memory_order_relaxed);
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
  if (roots_.mapped_bytes() > kKeptBytes) roots_.release();
}

bool SharedWork::put(std::span<const Work> work) {
  lock_.lock();
  // Past the deadline only roots add to it, and by no more than their own size.
  const bool may_store = backlog_.size() + work.size() <= backlog_limit() || is_overdue();
  const bool stored = may_store && enqueue(backlog_, work);
  peak_backlog_size_ = std::max(peak_backlog_size_, backlog_.size());
  update_wanted();
  unlock_and_announce(wake_helpers_ ? 1 : 0);
  return stored;
}

bool SharedWork::put_roots(std::span<const Work> roots) {
  lock_.lock();
  const bool stored = wake_helpers_ && enqueue(roots_, roots);
  unlock_and_announce(stored ? 1 : 0);
  return stored;
}

SharedWork::Share SharedWork::take_as_lead(Room room) {
  lock_.lock();
  lead_is_waiting_ = true;
  bool has_work = false;
  wait_until([&] {
    has_work = has_work_in_pause();
    return has_work || busy_helpers_ == 0;
  });
  lead_is_waiting_ = false;
  return take(has_work ? room : Room{}, waiting_ + 1);
}

SharedWork::Share SharedWork::take_as_helper(Room room, FunctionRef<bool()> is_dismissed) {
  lock_.lock();
  bool has_work = false;
  wait_until([&] {
    has_work = has_work_in_pause();
    return has_work || is_dismissed();
  });
  if (has_work) ++busy_helpers_;
  return take(has_work ? room : Room{}, waiting_ + 1);
}

size_t SharedWork::take_for_slice(std::span<Work> room) {
  lock_.lock();
  if (!backlog_.empty()) ++busy_helpers_;
  return take({{}, room}, 2).blocks;  // Another thread may come to assist.
}

void SharedWork::add_totals(const MarkTotals& totals) {
  const Locked locked(lock_);
  helper_totals_.add(totals);
}

bool SharedWork::is_idle() {
  const Locked locked(lock_);
  return backlog_.empty() && busy_helpers_ == 0;
}

size_t SharedWork::backlog_size() {
  const Locked locked(lock_);
  return backlog_.size();
}

void SharedWork::finish_work() {
  lock_.lock();
  if (--busy_helpers_ == 0 && lead_is_waiting_) return unlock_and_announce(INT_MAX);
  lock_.unlock();
}

void SharedWork::forget_helpers() {
  lock_.reset();
  backlog_ = roots_ = {};  // They may have been growing.
  busy_helpers_ = 0;
  waiting_ = 0;
}

// A pass that overflows a sixteenth of the heap has marked an eighth of it, so rescans are few.
size_t SharedWork::backlog_limit() const {
  return carried_size_ + std::max(target_.spans->map().extent() / 16, kMiB) / sizeof(PackedWork);
}

// Needs the lock.
bool SharedWork::has_work_in_pause() const {
  return !target_.is_concurrent && (!roots_.empty() || (!backlog_.empty() && !is_overdue()));
}

// Needs the lock, and releases it.
SharedWork::Share SharedWork::take(Room room, size_t takers) {
  const auto take_from = [](MappedVector<PackedWork>& queue, std::span<Work> into, size_t shares) {
    const size_t count = std::min(into.size(), divide_up(queue.size(), shares));
    std::ranges::transform(queue.end() - count, queue.end(), into.begin(), &PackedWork::unpacked);
    queue.resize(queue.size() - count);
    return count;
  };
  // Roots are not given away again, so they are taken in smaller shares.
  const Share share = roots_.empty() ? Share{0, take_from(backlog_, room.blocks, takers)}
                                     : Share{take_from(roots_, room.roots, 4 * takers), 0};
  update_wanted();
  if (has_work_in_pause()) {
    unlock_and_announce(wake_helpers_ ? 1 : 0);
  } else {
    lock_.unlock();
  }
  return share;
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
