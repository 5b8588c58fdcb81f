#include "record/visitors.h"

#include <cerrno>

#include "gcx/collector.h"
#include "thread/registry.h"
#include "thread/service.h"
#include "thread/stopper.h"

namespace dgcx::record {

// A visitor must be stoppable like any thread of the host's, and take no signal that the program's
// own threads have blocked.
void Visitors::prepare() {
  mask_ = {};  // libc fills only a part, and old pointers in the rest would be roots.
  pthread_sigmask(SIG_SETMASK, nullptr, &mask_);
  for (int number = 1; number < SIGRTMIN; ++number) {
    if (number != SIGUSR1 && number != SIGUSR2 && number != arch::kUnusedSignal)
      sigaddset(&mask_, number);
  }
}

int Visitors::send(FunctionRef<int()> job) {
  struct Visit {
    const sigset_t& mask;
    FunctionRef<int()> job;
    int error = EAGAIN;

    void run() {
      pthread_sigmask(SIG_SETMASK, &mask, nullptr);
      thread::enroll(thread::Owner::kDgcx);
      error = gcx::host()->admit_visitor() ? job() : ENOTSUP;
    }
  } visit{mask_, job};
  ++count_;
  if (is_closed_) {
    visit.error = ESRCH;
  } else {
    Bell bell;
    thread::Service visitor("dgcx-visitor", bell, Callback::to<&Visit::run>(visit));
    visitor.staff(1);
    visitor.dismiss();
  }
  --count_;
  futex_wake(count_);
  return visit.error;
}

void Visitors::close() {
  is_closed_ = true;
  // A visitor may be waiting for this thread to stop, or for the end of a turn that exit() has cut
  // short.
  for (uint32_t count = 0; (count = count_) != 0 && !gcx::has_turn(); thread::safepoint())
    futex_wait_for(count_, count, std::chrono::milliseconds(10));
}

}  // namespace dgcx::record
