// Keeps the signal that stops threads out of the program's masks, and hides that.

#include "arch/linux/signals.h"
#include "thread/presence.h"
#include "thread/stop_signals.h"
#include "thread/stopper.h"
#include "thread/wrappers/next_definition.h"

namespace dgcx::thread {
namespace {

using arch::SignalMask;
using ChangeMask = int(int, const sigset_t*, sigset_t*);

// As the program last set it.
DGCX_THREAD_LOCAL SignalMask t_intended = 0;

// A mask also changes unseen: a new thread inherits one, and a handler or a jump restores one. The
// withheld signal then goes with the real-time ones, which only a full mask has all of.
SignalMask as_intended(SignalMask actual) {
  const SignalMask withheld = withheld_signal();
  if (((actual ^ t_intended) & ~withheld) == 0) return actual | t_intended;
  return (~actual & StopSignals::candidates()) == 0 ? actual | withheld : actual;
}

int change_mask(NextDefinition& next, int how, const sigset_t* wanted, sigset_t* previous) {
  // libunwind sets masks in the stop signal's handler, which must not be entered again.
  if (!g_wrappers_started || t_presence.is_in_stop_handler)
    return next.get<ChangeMask>()(how, wanted, previous);
  sigset_t allowed{};
  sigset_t before{};
  const SignalMask asked = wanted != nullptr ? arch::mask_of(*wanted) & arch::all_signals() : 0;
  arch::assign(allowed, how == SIG_UNBLOCK ? asked : without_stop_signal(asked));
  const int result = next.get<ChangeMask>()(how, wanted != nullptr ? &allowed : nullptr, &before);
  if (result != 0) return result;
  const SignalMask intended = as_intended(arch::mask_of(before));
  if (wanted != nullptr)
    t_intended = how == SIG_SETMASK ? asked
                 : how == SIG_BLOCK ? intended | asked
                                    : intended & ~asked;
  if (previous != nullptr) arch::assign(*previous, intended);
  return 0;
}

constinit NextDefinition next_pthread_sigmask("pthread_sigmask");
constinit NextDefinition next_sigprocmask("sigprocmask");

[[gnu::constructor(101)]] void resolve_masks() {
  next_pthread_sigmask.resolve();
  next_sigprocmask.resolve();
}

}  // namespace

DGCX_WRAPPER ChangeMask wrap_pthread_sigmask asm("pthread_sigmask");
int wrap_pthread_sigmask(int how, const sigset_t* wanted, sigset_t* previous) {
  return change_mask(next_pthread_sigmask, how, wanted, previous);
}

DGCX_WRAPPER ChangeMask wrap_sigprocmask asm("sigprocmask");
int wrap_sigprocmask(int how, const sigset_t* wanted, sigset_t* previous) {
  return change_mask(next_sigprocmask, how, wanted, previous);
}

}  // namespace dgcx::thread
