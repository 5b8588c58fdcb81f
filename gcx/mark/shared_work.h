// The backlog through which markers share work, and which takes what overflows their own stacks.
//
// A marker works alone until it sees that another is waiting and the backlog is empty. Then it
// gives away the older half of its stack, which lies nearest the roots and so holds the most. The
// lead marker is the thread that collects. Marking is over when it finds the backlog empty and no
// helper busy, so it never waits for a helper that has yet to wake.
//
// Roots wait in a queue of their own. They cannot be found again from the heap, or read once the
// pause is over, so they come first, are never dropped, and are read even past the deadline. Work
// for blocks then stays in the backlog.
#pragma once

#include <span>

#include "base/bell.h"
#include "base/function_ref.h"
#include "base/lock.h"
#include "base/mapped_vector.h"
#include "gcx/heap/layouts.h"
#include "gcx/heap/span_table.h"
#include "gcx/mark/work.h"

namespace dgcx::gcx {

// What one marking pass works on.
struct MarkTarget {
  const SpanTable* spans = nullptr;
  Colour live = Colour::kEven;
  // Any marker may call this. See Host::extra_reference().
  const void* (*extra_reference)(const Block&) = nullptr;
  const Layouts* layouts = nullptr;  // For precise scanning.
  // The program is running. Work is then done in slices, and not by helpers.
  bool is_concurrent = false;
  // Everything live is marked, and what is marked from here on is kept only for the finalizers.
  bool dooms = false;
};

// A block that two markers reach at the same instant is counted twice.
struct MarkTotals {
  size_t marked_bytes = 0;
  size_t scanned_bytes = 0;  // Of blocks and roots.
  bool dropped_work = false;

  void add(const MarkTotals& other) {
    marked_bytes += other.marked_bytes;
    scanned_bytes += other.scanned_bytes;
    dropped_work |= other.dropped_work;
  }
};

class SharedWork {
 public:
  // Where a marker takes its share, and how much of each that was.
  struct Room {
    std::span<Work> roots;
    std::span<Work> blocks;
  };
  struct Share {
    size_t roots = 0;
    size_t blocks = 0;
  };

  // The lead, while no other marker has work.
  void begin(const MarkTarget& target, bool wake_helpers, Duration deadline);
  // The lead. It may only be put off.
  void set_deadline(Duration deadline);
  MarkTotals take_helper_totals();
  void drop_work();
  void trim();
  size_t peak_bytes() const { return peak_backlog_size_ * sizeof(PackedWork); }

  const MarkTarget& target() const { return target_; }

  bool has_deadline() const { return deadline_.load(std::memory_order_relaxed) != kNever; }
  bool is_overdue() const {
    return has_deadline() && now() >= deadline_.load(std::memory_order_relaxed);
  }

  bool is_wanted() const { return wanted_.load(std::memory_order_relaxed); }
  // False if the backlog is at its limit, or there is no memory.
  bool put(std::span<const Work> work);
  // False if there is nobody to share them with, or no memory.
  bool put_roots(std::span<const Work> roots);

  // Each waits for work, and fills the start of the room. The lead gets nothing once marking is
  // over or overdue, and a helper once it is dismissed. A helper reports back with finish_work()
  // when it has run dry.
  Share take_as_lead(Room room);
  Share take_as_helper(Room room, FunctionRef<bool()> is_dismissed);
  // As for a helper, but does not wait.
  size_t take_for_slice(std::span<Work> room);
  void finish_work();
  void add_totals(const MarkTotals& totals);
  // Whether there is no work, here or with a helper or slice.
  bool is_idle();
  size_t backlog_size();

  // Rings when there may be work, or marking may be over.
  constexpr Bell& bell() { return bell_; }

  // In the child of a fork, which has no helpers.
  void forget_helpers();

 private:
  size_t backlog_limit() const;
  bool has_work_in_pause() const;
  Share take(Room room, size_t takers);
  void wait_until(FunctionRef<bool()> condition);
  void unlock_and_announce(int sleepers_to_wake);
  void update_wanted();

  Lock lock_{Rank::kBacklog};  // Guards everything but the atomics.
  MappedVector<PackedWork> backlog_;
  MappedVector<PackedWork> roots_;
  size_t peak_backlog_size_ = 0;
  size_t carried_size_ = 0;  // What the backlog held when this pass began.
  MarkTarget target_;
  MarkTotals helper_totals_;
  unsigned busy_helpers_ = 0;
  unsigned waiting_ = 0;
  bool lead_is_waiting_ = false;
  bool wake_helpers_ = false;

  alignas(kCacheLineSize) Bell bell_;
  alignas(kCacheLineSize) std::atomic<bool> wanted_{false};  // Only a hint, hence relaxed.
  // Relaxed: a marker that stops too soon leaves its work in the backlog, and looks again under the
  // lock.
  std::atomic<Duration> deadline_{kNever};
};

}  // namespace dgcx::gcx
