// Lets dgcx stop the world while every thread of the program's is idle: a thread joins the host,
// does one job, and ends.
#pragma once

#include <csignal>

#include "base/function_ref.h"
#include "base/futex.h"

namespace dgcx::record {

class Visitors {
 public:
  // On a thread of the program's, whose mask they take.
  void prepare();

  // On a thread of dgcx's. Returns what the job does, or an error number if it could not be run.
  int send(FunctionRef<int()> job);

  // The host is about to shut down: waits for those there are, and admits no more.
  void close();
  void open() { is_closed_ = false; }

  // In the child of a fork.
  void forget() { count_ = 0; }

 private:
  sigset_t mask_{};
  // Sequentially consistent: each side sets one and then reads the other.
  Futex count_{0};
  std::atomic<bool> is_closed_{false};
};

}  // namespace dgcx::record
