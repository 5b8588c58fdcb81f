#pragma once

#include "gcx/cycle/cycle.h"
#include "gcx/policy/pacer.h"
#include "thread/service.h"

namespace dgcx::gcx {

// Who does a cycle's slices: the collector's threads, and any allocating thread that has got ahead
// of them. Without such threads, assists do everything. Nothing is done while collections are
// disabled.
class Background {
 public:
  constexpr Background(const Setup& setup, const Pacer& pacer, Cycle& cycle)
      : setup_(setup), pacer_(pacer), cycle_(cycle) {}

  // Managing them needs the turn.
  thread::Service& threads() { return threads_; }
  void wake_threads() { bell_.ring(); }

  // For a thread that is about to allocate this much, outside the gate. Takes time in proportion.
  void assist(size_t bytes, bool even_if_ahead);

  // In the child of a fork.
  void forget();

 private:
  void catch_up(size_t slices, bool even_if_ahead);
  void serve();

  const Setup& setup_;
  const Pacer& pacer_;
  Cycle& cycle_;
  // Relaxed: any thread can lead, so a stale count only delays a harvest, or misplaces one.
  std::atomic<unsigned> leaders_{0};
  Bell bell_;
  thread::Service threads_{"dgcx-collect", bell_, Callback::to<&Background::serve>(*this)};
};

}  // namespace dgcx::gcx
