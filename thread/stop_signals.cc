#include "thread/stop_signals.h"

#include <cstring>

#include "base/errno_guard.h"
#include "base/message.h"
#include "base/options.h"

namespace dgcx::thread {

int StopSignals::first_candidate() {
  constexpr int kPreferredOffset = 9;  // Clear of druntime's, libgc's and the usual first choices.
  return options().stop_signal != 0 ? options().stop_signal : SIGRTMIN + kPreferredOffset;
}

arch::SignalMask StopSignals::candidates() {
  const arch::SignalMask first = arch::mask_of(first_candidate());
  return options().stop_signal != 0 ? first : ~(first - 1) & arch::all_signals();
}

int StopSignals::prepare() {
  if (is_using_spare_ && install_if_unused(kSpare)) return kSpare;
  is_using_spare_ = false;
  if (real_time_ == 0) real_time_ = first_candidate();
  // Unless the user named a signal, move on from one that the program has taken for itself.
  while (!install_if_unused(real_time_)) {
    if (options().stop_signal == 0 && real_time_ != SIGRTMAX) {
      ++real_time_;
      continue;
    }
    if (change_to_spare()) return kSpare;
    install(real_time_);
    break;
  }
  return real_time_;
}

bool StopSignals::change_to_spare() {
  if (!is_using_spare_ && install_if_unused(kSpare)) is_using_spare_ = true;
  return is_using_spare_;
}

bool StopSignals::install_if_unused(int signal) const {
  const ErrnoGuard errno_guard;
  struct sigaction present {};
  sigaction(signal, nullptr, &present);
  if (present.sa_sigaction == handler_) return true;
  if (present.sa_handler != SIG_DFL && present.sa_handler != SIG_IGN) return false;
  install(signal);
  return true;
}

void StopSignals::install(int signal) const {
  struct sigaction action {};
  action.sa_sigaction = handler_;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  // Not sigfillset(), which leaves out the signal that glibc cancels threads with.
  std::memset(&action.sa_mask, 0xff, sizeof action.sa_mask);
  if (sigaction(signal, &action, nullptr) != 0)
    fatal("cannot handle signal %d, which stops threads", signal);
}

void StopSignals::remove_handlers() const {
  for (const int number : {real_time_, kSpare}) {
    struct sigaction present {};
    if (number != 0 && sigaction(number, nullptr, &present) == 0 &&
        present.sa_sigaction == handler_)
      signal(number, SIG_IGN);  // One may still be pending.
  }
}

}  // namespace dgcx::thread
