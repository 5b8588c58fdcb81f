// Returns free pages that have gone unused for a while, also when the program has gone idle.
//
// Its thread exists only while many megabytes are spare. It is no mutator and is never stopped: it
// touches the heap only under the locks that a pause holds. Where there can be no thread, those
// that collect or free do a period's work whenever one has passed.
#pragma once

#include "gcx/footprint/discarder.h"
#include "gcx/policy/pacer.h"
#include "gcx/policy/setup.h"
#include "thread/service.h"

namespace dgcx::gcx {

class Scavenger {
 public:
  constexpr Scavenger(const Setup& setup, Heap& heap, Discarder& discarder, const Pacer& pacer)
      : setup_(setup), heap_(heap), discarder_(discarder), pacer_(pacer) {}

  // Now that about this much is spare. May call malloc, so no lock may be held.
  void start_if_needed(size_t spare_bytes);

  // One period's work. Returns whether a later one may have more.
  bool scavenge();

  // Ends the thread, and waits for that.
  void dismiss();
  // In the child of a fork.
  void forget();

 private:
  enum class Stage : uint8_t { kOff, kStarting, kRunning, kAskedAgain };
  using enum Stage;

  bool is_needed_for(size_t spare_bytes);
  void serve();
  size_t taken_pages() const;

  const Setup& setup_;
  Heap& heap_;
  Discarder& discarder_;
  const Pacer& pacer_;
  std::atomic<Stage> stage_{kOff};
  std::atomic<Duration> next_attempt_{};  // While there can be no thread.
  Bell bell_;
  thread::Service thread_{"dgcx-scavenge", bell_, Callback::to<&Scavenger::serve>(*this)};
  size_t taken_pages_ = 0;  // At the end of the last period.
  bool was_quiet_ = false;
};

}  // namespace dgcx::gcx
