#include "druntime/d/ending.h"

#include <cstdio>

#include "druntime/d/gcopt.h"
#include "gcx/collector.h"
#include "record/recorder.h"
#include "thread/residence.h"

namespace dgcx::druntime {
namespace {

constinit std::atomic<bool> g_has_ended{false};

// The lines that the stock collector prints for `gcopt=profile:1`.
void print_stock_summary() {
  const gcx::Timings times = gcx::timings();
  const double total = in_milliseconds(times.total_time);
  const double longest = in_milliseconds(times.longest_pause);
  expect_to_take(Rank::kStdio);
  printf("\tNumber of collections:  %zu\n", times.collections);
  printf("\tMax Pause Time:  %.0f milliseconds\n", longest);
  printf("\tGrand total GC time:  %.0f milliseconds\n", total);
  printf("GC summary:%5zu MB,%5zu GC%5.0f ms, Pauses%5.0f ms <%5.0f ms\n",
         gcx::usage().peak_heap / kMiB, times.collections, total,
         in_milliseconds(times.total_pause), longest);
}

}  // namespace

void begin_serving() { g_has_ended = false; }

void end_serving() {
  record::g_recorder.end_program();
  disconnect_from_runtime();
  if (gcopt_asks_for_profile()) print_stock_summary();
  thread::unpin_code();
}

// A pause may be using the runtime's threads.
void disconnect_from_runtime() {
  gcx::between_pauses([] { g_has_ended = true; });
}

bool has_runtime_ended() { return g_has_ended; }

}  // namespace dgcx::druntime
