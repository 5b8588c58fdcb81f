#include "thread/stopper.h"

#include <sched.h>

#include <cerrno>
#include <optional>
#include <utility>

#include "arch/cpu/registers.h"
#include "base/errno_guard.h"
#include "thread/alibi.h"
#include "thread/registry.h"
#include "thread/stop_signals.h"
#include "thread/straggler.h"
#include "thread/whereabouts.h"

namespace dgcx::thread {
namespace {

using enum Presence::State;

constinit Futex g_awaited{0};  // Threads that have been signalled and have not stopped yet.
constinit Futex g_resumes{0};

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
void stop_here(const Whereabouts& whereabouts) {
  // The thread may have been about to enter a region.
  const Whereabouts* interrupted = t_presence.whereabouts.exchange(&whereabouts);
  t_presence.state = kStopped;
  acknowledge();
  wait_while_stopped();
  t_presence.whereabouts = interrupted;
}

void on_stop_signal(int /*signal*/, siginfo_t* /*info*/, void* context) {
  if (t_presence.state != kSignalled) return;  // It has stopped at a safepoint already.
  t_presence.is_in_stop_handler = true;
  stop_here(
      whereabouts_in_handler(arch::stack_pointer(), *static_cast<const ucontext_t*>(context)));
  t_presence.is_in_stop_handler = false;
}

constinit StopSignals g_signals(on_stop_signal);

// After this the stopper waits for the thread's answer, or gives that itself.
bool claim_as(Presence& presence, uint32_t from, uint32_t to) {
  ++g_awaited;  // Before the thread can answer.
  if (change(presence, from, to)) return true;
  --g_awaited;
  return false;
}

[[gnu::noinline]] void stop_if_asked() {
  if (t_presence.state != kSignalled) return;
  const ErrnoGuard errno_guard;
  arch::Registers registers;
  arch::capture(registers);
  {
    // The stop signal, if it is on its way, arrives at the end of this, and not in the caller's
    // next system call.
    const arch::SignalsBlocked blocked;
    if (t_presence.state == kSignalled) stop_here(whereabouts_from(arch::stack_pointer()));
  }
  asm volatile("" : : "m"(registers));
}

void for_each_other(ThreadList threads, FunctionRef<void(pthread_t)> visit) {
  const pthread_t self = pthread_self();
  threads([&](pthread_t thread) {
    if (thread != self) visit(thread);
  });
}

// One stopping of the world.
class Stop {
 public:
  explicit Stop(ThreadList threads) : threads_(threads) {}

  void run() {
    for_each_other(threads_, [&](pthread_t thread) { claim(thread); });
    // A thread that was running may have installed a handler just before it stopped.
    do {
      check_alibis();
    } while (wait_for_answers() && has_claimed_);
  }

 private:
  void claim(pthread_t thread) {
    Presence& presence = presence_of(thread);
    // A list may name a thread twice.
    for (uint32_t state = presence.state; state == kRunning || state == kParked;
         state = presence.state) {
      if (!claim_as(presence, state, state == kParked ? kClaimed : kSignalled)) continue;
      state == kParked ? void(has_claimed_ = true) : send_signal(thread);
    }
  }

  // Holds each claimed thread, or signals it.
  void check_alibis() {
    if (!has_claimed_) return;
    std::optional<bool> are_regions_safe;
    for_each_other(threads_, [&](pthread_t thread) {
      Presence& presence = presence_of(thread);
      const uint32_t state = presence.state;
      if (state != kClaimed && state != kHeld) return;
      const bool is_sealed = presence.region == Region::kSealed;
      if (!is_sealed && !are_regions_safe) are_regions_safe = !has_unseen_handler();
      const bool is_safe = is_sealed || *are_regions_safe;
      if (state == kHeld) {
        if (!is_safe && claim_as(presence, kHeld, kSignalled)) send_signal(thread);
      } else if (is_safe && is_still_in_its_region(thread)) {
        if (change(presence, kClaimed, kHeld)) --g_awaited;
      } else if (change(presence, kClaimed, kSignalled)) {
        send_signal(thread);
      }
    });
  }

  void send_signal(pthread_t thread) {
    has_signalled_ = true;
    if (signal_ == 0 || (signal_ != StopSignals::kSpare && g_signals.is_using_spare()))
      signal_ = g_signals.prepare();
    if (pthread_kill(thread, signal_) == EAGAIN && g_signals.change_to_spare())
      pthread_kill(thread, StopSignals::kSpare);
  }

  // Returns whether any thread had been signalled since the last call.
  bool wait_for_answers() {
    spin_until([] { return g_awaited == 0; });
    Patience patience;
    for (uint32_t awaited = 0; (awaited = g_awaited) != 0;) {
      if (patience.wait(g_awaited, awaited)) continue;
      for_each_other(threads_, [&](pthread_t thread) {
        if (presence_of(thread).state != kSignalled) return;
        if (has_ended(thread)) {
          if (change(presence_of(thread), kSignalled, kEnded)) acknowledge();
          return;
        }
        // It may have the signal masked, or have taken it for one of its own.
        g_signals.change_to_spare();
        send_signal(thread);
        if (patience.has_just_run_out()) name_straggler(thread, signal_);
      });
    }
    return std::exchange(has_signalled_, false);
  }

  ThreadList threads_;
  int signal_ = 0;
  bool has_claimed_ = false;
  bool has_signalled_ = false;
};

}  // namespace

void stop_threads(ThreadList threads) { Stop(threads).run(); }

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
  sched_yield();  // One that is woken on this CPU could otherwise wait for the next timer tick.
}

const Whereabouts* whereabouts_of(pthread_t thread) {
  const Presence& presence = presence_of(thread);
  const uint32_t state = presence.state;
  return state == kHeld || state == kStopped ? presence.whereabouts.load() : nullptr;
}

void safepoint() {
  if (t_presence.state != kSignalled) return;
  // Or one real-time signal would stay queued for each pause.
  if ((arch::change_signal_mask(SIG_BLOCK, 0) & StopSignals::candidates()) != 0)
    g_signals.change_to_spare();
  stop_if_asked();
}

Duration safepoint_interval() {
  constexpr auto kForEachThread = std::chrono::microseconds(200);
  return std::max<Duration>(std::chrono::milliseconds(10), member_count() * kForEachThread);
}

void leave_region() {
  for (;;) {
    const uint32_t state = t_presence.state;
    if (state == kRunning || (state == kParked && change(t_presence, kParked, kRunning))) return;
    // Nobody has vouched for the region's whereabouts, so this takes a new one.
    if (state == kSignalled || change(t_presence, kClaimed, kSignalled)) return stop_if_asked();
    // A handler may interrupt this wait, but its trampoline then comes here and waits too.
    if (state == kStopped || change(t_presence, kHeld, kStopped)) return wait_while_stopped();
  }
}

arch::SignalMask without_stop_signal(arch::SignalMask signals) {
  if ((signals & (StopSignals::candidates() | arch::mask_of(StopSignals::kSpare))) == 0)
    return signals;
  g_signals.change_to_spare();
  stop_if_asked();  // A real-time signal may be on its way already.
  return signals & ~withheld_signal();
}

arch::SignalMask withheld_signal() {
  return g_signals.is_using_spare() ? arch::mask_of(StopSignals::kSpare) : 0;
}

void unmask_stop_signal() {
  const arch::SignalMask blocked = arch::change_signal_mask(SIG_BLOCK, 0);
  if (const arch::SignalMask unwanted = blocked & ~without_stop_signal(blocked))
    arch::change_signal_mask(SIG_UNBLOCK, unwanted);
}

bool is_stop_handler(const void* handler) {
  return handler == reinterpret_cast<const void*>(on_stop_signal);
}

void remove_stop_handler() { g_signals.remove_handlers(); }

}  // namespace dgcx::thread
