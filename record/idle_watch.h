// `idle=TIME`: collects once when the program has all but stopped allocating, and gives the free
// memory back.
#pragma once

#include "record/status_board.h"
#include "record/visitors.h"
#include "thread/service.h"

namespace dgcx::record {

class IdleWatch {
 public:
  constexpr IdleWatch(Visitors& visitors, const StatusBoard& board)
      : visitors_(visitors), board_(board) {}

  // Calls malloc. Says why on standard error if it fails.
  void start();
  // No lock. Does no harm while it is off.
  void note_cycle(const gcx::CycleReport& report) { earlier_growth_ += report.growth; }

  // With the visitors closed. Calls free.
  void stop() { thread_.dismiss(); }
  // In the child of a fork.
  void forget() { thread_.forget(); }

 private:
  size_t allocated_bytes() const;
  void serve();

  Visitors& visitors_;
  const StatusBoard& board_;
  std::atomic<size_t> earlier_growth_{0};
  Bell bell_;
  thread::Service thread_{"dgcx-idle", bell_, Callback::to<&IdleWatch::serve>(*this)};
};

}  // namespace dgcx::record
