#include "thread/alibi.h"

#include <optional>

#include "arch/linux/readable.h"
#include "arch/linux/sleeper.h"
#include "thread/presence.h"
#include "thread/straggler.h"

namespace dgcx::thread {
namespace {

using Doing = arch::Sleeper::Doing;

// More than libc's waits take, and less than a signal's frame.
constexpr size_t kDeepestWait = kKiB;
// A thread that runs this long without falling asleep is doing something else.
constexpr Duration kLongestEntry = std::chrono::milliseconds(2);

std::optional<Duration> cpu_time_of(pthread_t thread) {
  clockid_t clock = 0;
  timespec time{};
  if (pthread_getcpuclockid(thread, &clock) != 0 || clock_gettime(clock, &time) != 0) return {};
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

// The stack that held it may be gone.
bool is_intact(const Whereabouts* whereabouts) {
  return arch::is_readable(address_of(whereabouts), sizeof *whereabouts) &&
         whereabouts->is_intact();
}

DGCX_READS_ANY_MEMORY bool is_just_below(const Whereabouts* whereabouts, uintptr_t stack_pointer) {
  return is_intact(whereabouts) && whereabouts->stack_top - stack_pointer < kDeepestWait;
}

bool is_asleep_in_its_wait(pthread_t thread) {
  Presence& presence = presence_of(thread);
  const std::optional<Duration> start = cpu_time_of(thread);
  // The kernel's answer costs a few microseconds, and holds until the thread has run again.
  if (start && static_cast<uint32_t>(start->count()) == presence.asleep_at) return true;
  for (auto time = start; time && *time - *start < kLongestEntry; time = cpu_time_of(thread)) {
    if (presence.state != Presence::kClaimed) return false;
    const arch::Sleeper sleeper = arch::look_at_thread(kernel_id_of(thread));
    if (sleeper.doing == Doing::kRunning) {
      sleep_for(std::chrono::microseconds(1));  // It may need this CPU.
      continue;
    }
    if (sleeper.doing != Doing::kWaiting ||
        !is_just_below(presence.whereabouts, sleeper.stack_pointer))
      return false;
    presence.asleep_at = time->count();
    return true;
  }
  return false;
}

}  // namespace

bool is_still_in_its_region(pthread_t thread) {
  const Presence& presence = presence_of(thread);
  switch (presence.region) {
    case Region::kSealed:
      return true;
    case Region::kLibcWait:
      return is_asleep_in_its_wait(thread);
    case Region::kPromised:
      return is_intact(presence.whereabouts);
  }
  return false;
}

}  // namespace dgcx::thread
