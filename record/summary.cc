#include "record/summary.h"

#include <unistd.h>

#include <cerrno>

#include "base/message.h"
#include "gcx/collector.h"
#include "thread/region.h"

namespace dgcx::record {
namespace {

double in_mebibytes(size_t bytes) { return static_cast<double>(bytes) / kMiB; }

void print_mode(const gcx::Status& status) {
  if (status.tracking_refusal != nullptr) {
    message("  mode: stw, not %s; write tracking: refused, since %s", name_of(status.mode),
            status.tracking_refusal);
    return;
  }
  message("  mode: %s; write tracking: %s", name_of(status.mode),
          status.is_tracking ? "on" : "off");
  if (status.tracker == nullptr) return;
  const bool has_reason = status.reason_for_tracker != nullptr;
  message("  tracker: %s%s%s", status.tracker, has_reason ? ", since " : "",
          has_reason ? status.reason_for_tracker : "");
}

void print_short_pauses(const gcx::Status& status, const gcx::Timings& times) {
  if (status.pause_goal != Duration{}) {
    message("  pauses longer than the goal of %g ms: %zu", in_milliseconds(status.pause_goal),
            times.missed_pauses);
  }
  const gcx::PauseTimes& pause = times.longest_short_pause;
  if (pause.whole.count() == 0) return;
  message(
      "  %zu minor and %zu concurrent cycles; their longest pause %.2f ms: "
      "stopping %.2f, finding writes %.2f, roots %.2f, marking %.2f",
      times.minor_collections, times.concurrent_collections, in_milliseconds(pause.whole),
      in_milliseconds(pause.stopping), in_milliseconds(pause.harvesting),
      in_milliseconds(pause.roots), in_milliseconds(pause.marking()));
}

}  // namespace

void print_summary(gcx::Host& host) {
  const gcx::Timings times = gcx::timings();
  const gcx::Usage bytes = gcx::usage();
  const gcx::Status status = gcx::status();
  message("%s (process %d) ran on dgcx, %s", program_invocation_short_name, getpid(),
          host.description());
  message("  threads stopped by: %s; blocking regions: %s; short cuts: %s", host.stopper(),
          thread::regions_are_enabled() ? "on" : "off", host.has_short_cuts() ? "on" : "off");
  message("  collections: %zu, taking %.1f ms; pauses %.1f ms in all, longest %.2f ms",
          times.collections, in_milliseconds(times.total_time), in_milliseconds(times.total_pause),
          in_milliseconds(times.longest_pause));
  if (gcx::host() != nullptr) print_mode(status);  // A program that never allocates has none.
  print_short_pauses(status, times);
  message("  heap: %.1f MiB allocated, peak %.1f MiB", in_mebibytes(bytes.allocated),
          in_mebibytes(bytes.peak_heap));
  if (status.soft_limit != SIZE_MAX)
    message("  soft limit: %.1f MiB resident", in_mebibytes(status.soft_limit));
  message("  marking threads: %u; mark stack overflow, peak %.1f MiB", status.marking_threads,
          in_mebibytes(status.peak_backlog_bytes));
}

}  // namespace dgcx::record
