#include "thread/stopper.h"

#include <cstring>
#include <utility>

#include "arch/registers.h"
#include "base/errno_guard.h"
#include "base/message.h"
#include "base/options.h"
#include "thread/snapshot.h"
#include "thread/straggler.h"

namespace dgcx::thread {
namespace {

using enum Presence::State;

constinit Futex g_awaited{0};  // Threads that have been signalled and have not stopped yet.
constinit Futex g_resumes{0};
int g_signal = 0;

bool change(Presence& presence, uint32_t from, uint32_t to) {
  return presence.state.compare_exchange_strong(from, to);
}

void acknowledge() {
  if (--g_awaited == 0) futex_wake(g_awaited);
}

void wait_while_stopped() {
  for (uint32_t seen = g_resumes; t_presence.state == kStopped; seen = g_resumes)
    futex_wait(g_resumes, seen);
}

// Every signal is blocked, so nothing else on this thread changes its presence.
void stop_here(const Snapshot& snapshot) {
  // The thread may have been about to enter a region.
  const Snapshot* interrupted = std::exchange(t_presence.snapshot, &snapshot);
  t_presence.state = kStopped;
  acknowledge();
  wait_while_stopped();
  t_presence.snapshot = interrupted;
}

void on_stop_signal(int /*signal*/, siginfo_t* /*info*/, void* context) {
  // Cleared first: the stopper changes the state and then reads this, so one of us sees the other.
  t_presence.signal_pending = false;
  if (t_presence.state != kSignalled) return;  // It has stopped at a safepoint already.
  stop_here(snapshot_in_handler(arch::stack_pointer(), *static_cast<const ucontext_t*>(context)));
}

// Installs the handler if it is not there: programs reset signals that they know nothing of. Unless
// the user named a signal, moves on from one that the program has taken for itself.
void prepare_signal() {
  constexpr int kPreferredOffset = 9;  // Clear of druntime's, libgc's and the usual first choices.
  const int named = options().stop_signal;
  if (g_signal == 0) g_signal = named != 0 ? named : SIGRTMIN + kPreferredOffset;
  for (;; ++g_signal) {
    struct sigaction present {};
    sigaction(g_signal, nullptr, &present);
    if (present.sa_sigaction == on_stop_signal) return;
    if (named != 0 || present.sa_handler == SIG_DFL || present.sa_handler == SIG_IGN ||
        g_signal == SIGRTMAX)
      break;
  }
  struct sigaction action {};
  action.sa_sigaction = on_stop_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  // Not sigfillset(), which leaves out the signal that glibc cancels threads with.
  std::memset(&action.sa_mask, 0xff, sizeof action.sa_mask);
  if (sigaction(g_signal, &action, nullptr) != 0)
    fatal("cannot handle signal %d, which stops threads", g_signal);
}

// Returns whether the thread is running, and must be signalled.
bool claim(Presence& presence) {
  // A list may name a thread twice.
  for (uint32_t state = presence.state; state == kRunning || state == kParked;
       state = presence.state) {
    if (change(presence, kParked, kHeld)) return false;
    ++g_awaited;  // Before the thread can answer.
    if (change(presence, kRunning, kSignalled)) return true;
    --g_awaited;
  }
  return false;
}

void send_signal(pthread_t thread) {
  // One is enough, and a thread that has it masked would collect them without limit.
  std::atomic<bool>& pending = presence_of(thread).signal_pending;
  if (!pending.exchange(true) && pthread_kill(thread, g_signal) != 0) pending = false;
}

void for_each_other(ThreadList threads, FunctionRef<void(pthread_t)> visit) {
  const pthread_t self = pthread_self();
  threads([&](pthread_t thread) {
    if (thread != self) visit(thread);
  });
}

void wait_for_answers(ThreadList threads) {
  if (spin_until([] { return g_awaited == 0; })) return;
  Patience patience;
  for (uint32_t awaited = 0; (awaited = g_awaited) != 0;) {
    if (patience.wait(g_awaited, awaited)) continue;
    for_each_other(threads, [&](pthread_t thread) {
      if (presence_of(thread).state != kSignalled) return;
      if (has_ended(thread)) {
        if (change(presence_of(thread), kSignalled, kEnded)) acknowledge();
        return;
      }
      send_signal(thread);  // The system's queue may have been full.
      if (patience.has_just_run_out()) name_straggler(thread, g_signal);
    });
  }
}

}  // namespace

void stop_threads(ThreadList threads) {
  bool prepared = false;
  for_each_other(threads, [&](pthread_t thread) {
    if (!claim(presence_of(thread))) return;
    if (!prepared) prepare_signal();
    prepared = true;
    send_signal(thread);
  });
  wait_for_answers(threads);
}

void resume_threads(ThreadList threads) {
  bool any_waiting = false;
  for_each_other(threads, [&](pthread_t thread) {
    Presence& presence = presence_of(thread);
    if (change(presence, kHeld, kParked)) return;
    any_waiting |= change(presence, kStopped, kRunning);
    change(presence, kEnded, kRunning);
  });
  if (!any_waiting) return;
  ++g_resumes;
  futex_wake(g_resumes);
}

const Snapshot* snapshot_of(pthread_t thread) {
  const Presence& presence = presence_of(thread);
  const uint32_t state = presence.state;
  return state == kHeld || state == kStopped ? presence.snapshot : nullptr;
}

[[gnu::noinline]] void safepoint() {
  if (t_presence.state != kSignalled) return;
  const ErrnoGuard errno_guard;
  arch::Registers registers;
  arch::capture(registers);
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  if (t_presence.state == kSignalled) stop_here(snapshot_from(arch::stack_pointer()));
  // The stop signal, if it was on its way, arrives now, and not in the caller's next system call.
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  asm volatile("" : : "m"(registers));
}

void leave_region() {
  for (;;) {
    const uint32_t state = t_presence.state;
    if (state == kRunning || state == kSignalled) return;
    if (state == kParked && change(t_presence, kParked, kRunning)) return;
    // A handler may interrupt this wait, but its trampoline then comes here and waits too.
    if (state == kStopped || change(t_presence, kHeld, kStopped)) return wait_while_stopped();
  }
}

bool is_stop_handler(const void* handler) {
  return handler == reinterpret_cast<const void*>(on_stop_signal);
}

void remove_stop_handler() {
  struct sigaction present {};
  if (g_signal != 0 && sigaction(g_signal, nullptr, &present) == 0 &&
      present.sa_sigaction == on_stop_signal) {
    signal(g_signal, SIG_IGN);  // One may still be pending.
  }
}

}  // namespace dgcx::thread
