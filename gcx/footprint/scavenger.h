// Returns free pages that have gone unused for a while, also when the program has gone idle.
//
// Its thread exists only while many megabytes are spare. It is no mutator and is never stopped: it
// touches the heap only under the locks that a pause holds.
#pragma once

#include "gcx/footprint/discarder.h"
#include "gcx/policy/pacer.h"
#include "thread/service.h"

namespace dgcx::gcx {

class Scavenger {
 public:
  constexpr Scavenger(Heap& heap, Discarder& discarder, const Pacer& pacer)
      : heap_(heap), discarder_(discarder), pacer_(pacer) {}

  // Before other threads use the collector.
  void set_enabled(bool enabled) { is_enabled_ = enabled; }

  // No lock. Whether start() is called for, now that about this much is spare.
  bool is_needed_for(size_t spare_bytes);
  // Calls malloc, so no lock may be held.
  void start();

  // One period's work. Returns whether a later one may have more.
  bool scavenge();

  // Ends the thread, before the library is unloaded.
  void dismiss();
  // In the child of a fork.
  void forget();

 private:
  enum class Stage : uint8_t { kOff, kStarting, kRunning, kAskedAgain };
  using enum Stage;

  void serve();
  size_t taken_pages() const;

  Heap& heap_;
  Discarder& discarder_;
  const Pacer& pacer_;
  bool is_enabled_ = false;
  std::atomic<Stage> stage_{kOff};
  std::atomic<Duration> next_attempt_{};  // After the system has refused a thread.
  Bell bell_;
  thread::Service thread_{"dgcx-scavenge", bell_, thread::Service::job<&Scavenger::serve>(*this)};
  size_t taken_pages_ = 0;  // At the end of the last period.
  bool was_quiet_ = false;
};

}  // namespace dgcx::gcx
