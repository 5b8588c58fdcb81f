#include "record/idle_watch.h"

#include "base/message.h"
#include "gcx/collector.h"
#include "gcx/fast_path.h"
#include "thread/residence.h"

namespace dgcx::record {

void IdleWatch::start() {
  if (thread_.staff(1)) return thread::pin_code_for_good();
  message("idle has no effect: a thread could not be started");
}

size_t IdleWatch::allocated_bytes() const { return earlier_growth_ + gcx::grown_bytes(); }

void IdleWatch::serve() {
  // Timers and health checks allocate too.
  constexpr ptrdiff_t kNextToNothing = 256 * kKiB;
  constexpr int kLooksInPeriod = 4;
  const Duration period = std::max<Duration>(options().idle, std::chrono::milliseconds(10));
  const auto collect = [this] {
    // A program that has switched collections off may be hiding pointers.
    if (!gcx::are_collections_enabled()) return EBUSY;
    gcx::collect(gcx::Cause::kIdle);
    gcx::minimize();
    board_.note_heap(gcx::status().heap_bytes);
    return 0;
  };
  size_t at_start = 0;  // Of the quiet spell.
  Duration start = now();
  bool is_owed = true;
  for (;;) {
    bell_.wait_until([this] { return thread_.is_ending(); }, now() + period / kLooksInPeriod);
    if (thread_.is_ending()) return;
    if (static_cast<ptrdiff_t>(allocated_bytes() - at_start) > kNextToNothing) {
      is_owed = true;
    } else if (is_owed && now() - start >= period) {
      is_owed = visitors_.send(collect) != 0;
    } else {
      continue;
    }
    at_start = allocated_bytes();
    start = now();
  }
}

}  // namespace dgcx::record
