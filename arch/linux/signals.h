// Signal masks as the kernel has them: one word, changed without going through libc's wrappers.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <cstring>

namespace dgcx::arch {

using SignalMask = uint64_t;

// A signal that is not real-time, that Linux never sends, and that programs have no use for.
#ifdef SIGSTKFLT
inline constexpr int kUnusedSignal = SIGSTKFLT;
#else
inline constexpr int kUnusedSignal = SIGEMT;
#endif

constexpr SignalMask mask_of(int signal) { return SignalMask{1} << (signal - 1); }

inline SignalMask mask_of(const sigset_t& set) {
  SignalMask mask = 0;
  std::memcpy(&mask, &set, sizeof mask);
  return mask;
}

inline void assign(sigset_t& set, SignalMask mask) { std::memcpy(&set, &mask, sizeof mask); }

// Not the two that libc keeps for itself, without which setuid() would hang.
inline SignalMask all_signals() {
  sigset_t all;
  sigfillset(&all);
  return mask_of(all) & ~(mask_of(SIGKILL) | mask_of(SIGSTOP));
}

// Returns the calling thread's mask before the change.
inline SignalMask change_signal_mask(int how, SignalMask mask) {
  SignalMask before = 0;
  syscall(SYS_rt_sigprocmask, how, &mask, &before, sizeof mask);
  return before;
}

class SignalsBlocked {
 public:
  SignalsBlocked() = default;
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { change_signal_mask(SIG_SETMASK, before_); }

  SignalMask before() const { return before_; }

 private:
  SignalMask before_ = change_signal_mask(SIG_BLOCK, all_signals());
};

// What the kernel would run for this signal, whoever installed it.
inline sighandler_t installed_handler(int signal) {
  struct {
    sighandler_t handler;
    uint64_t rest[4];
  } action{};
  syscall(SYS_rt_sigaction, signal, nullptr, &action, sizeof(SignalMask));
  return action.handler;
}

}  // namespace dgcx::arch
