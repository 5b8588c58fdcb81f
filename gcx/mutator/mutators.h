// What the collector keeps for each thread that allocates.
#pragma once

#include "gcx/mutator/commons.h"
#include "gcx/mutator/fork_alarm.h"
#include "gcx/mutator/own_cache.h"
#include "gcx/policy/setup.h"
#include "thread/registry.h"

namespace dgcx::gcx {

class Mutators;

// Starts as zeros, in mapped memory and not in static TLS, of which a library that is opened late
// gets little. When its thread ends it is emptied, and kept for another.
struct Mutator {
  Mutators* owner;
  bool is_admitted;
  bool is_seated;  // Otherwise it borrows its small blocks. See Commons.
  unsigned number;
  size_t bytes_at_last_collection;  // Tells which threads are allocating.
  size_t outgrown_size;             // Of the last block that could not be extended in place.
  ThreadNotes notes;
  ThreadCache cache;
};

class Mutators {
 public:
  constexpr Mutators(const Setup& setup, Heap& heap, const ForkAlarm& fork_alarm)
      : setup_(setup), heap_(heap), fork_alarm_(fork_alarm) {}

  // These are for the calling thread, outside the gate.

  // Null unless it has been admitted.
  static Mutator* own() {
    const thread::Member* member = thread::current();
    auto* mutator = member == nullptr ? nullptr : static_cast<Mutator*>(member->client);
    return mutator != nullptr && mutator->is_admitted ? mutator : nullptr;
  }

  // Null without memory, or if the host refuses.
  Mutator* admit_own();
  // Only gets the memory for that. False without.
  static bool reserve_own();
  // Empties its cache. The second also undoes its admission.
  void return_own_spans();
  void release_own();
  static size_t own_allocated_bytes();
  // In the child of a fork, which must not pick the same samples as its parent.
  static void restart_own_sampling();

  Commons& commons() { return commons_; }

  // The rest need the gate closed.

  // Calls visit(const thread::Member&, Mutator&).
  template <typename Visit>
  void for_each(Visit visit) const {
    for (thread::Member* each = thread::first_member(); each != nullptr; each = each->next) {
      if (each->client != nullptr) visit(*each, *static_cast<Mutator*>(each->client));
    }
  }

  // Theirs and the shared ones.
  void for_each_cache(FunctionRef<void(ThreadCache&)> visit) const;

  // By every thread, ever.
  size_t total_allocated_bytes() const;
  bool have_others_allocated() const;
  // How many have allocated at a good pace since the last call, which was this long ago.
  unsigned count_busy(Duration since) const;
  // Colours the slots that threads have reserved and not yet handed out.
  void colour_reserved(Colour colour) const;

 private:
  static void on_thread_exit(thread::Member& member);
  void release(thread::Member& member);

  const Setup& setup_;
  Heap& heap_;
  const ForkAlarm& fork_alarm_;
  Commons commons_;
  std::atomic<unsigned> admissions_{0};
  std::atomic<size_t> allocated_by_ended_threads_{0};
};

}  // namespace dgcx::gcx
