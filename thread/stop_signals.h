// Chooses the signal that stops threads.
//
// That is a real-time one, at first. But a thread may mask it, wait for it, or want it for itself,
// and the system may have no room to queue it. At the first sign of any of those, dgcx changes for
// good to a spare that is not real-time and that programs have no use for. Only the spare is kept
// out of the program's masks.
#pragma once

#include <atomic>
#include <csignal>

#include "arch/linux/signals.h"

namespace dgcx::thread {

class StopSignals {
 public:
  using Handler = void(int, siginfo_t*, void*);

  static constexpr int kSpare = arch::kUnusedSignal;

  explicit constexpr StopSignals(Handler* handler) : handler_(handler) {}

  // For the stopper. Returns the signal to send, with its handler in place: programs reset signals
  // that they know nothing of.
  int prepare();

  // Any thread, and safe in a handler. False if the program has a handler of its own for the spare.
  bool change_to_spare();
  bool is_using_spare() const { return is_using_spare_; }

  // The real-time signals that prepare() may choose.
  static arch::SignalMask candidates();

  // Before the code is unloaded.
  void remove_handlers() const;

 private:
  static int first_candidate();
  bool install_if_unused(int signal) const;
  void install(int signal) const;

  Handler* handler_;
  int real_time_ = 0;
  // Sequentially consistent: a thread that sets it and then finds itself unclaimed may mask the
  // other signal, since a stopper that claims it later reads this.
  std::atomic<bool> is_using_spare_{false};
};

}  // namespace dgcx::thread
