#pragma once

#include "base/clock.h"
#include "gcx/mutator/pause.h"
#include "gcx/policy/schedule.h"

namespace dgcx::gcx {

struct PauseTimes {
  Duration whole{};
  Duration stopping{};
  Duration harvesting{};  // Asking the kernel what was written. The rest is mostly marking.
  bool marks_everything = false;
};

struct Timings {
  size_t collections = 0;  // Of every kind.
  size_t minor_collections = 0;
  size_t concurrent_collections = 0;
  Duration total_time{};  // Without finalizers and the lazy sweep.
  Duration longest_time{};
  Duration total_pause{};
  Duration longest_pause{};
  PauseTimes longest_short_pause;  // Of a minor or concurrent collection.
};

// All in bytes of whole blocks.
struct Usage {
  size_t used = 0;       // Survived the last collection or allocated since, and not freed.
  size_t free = 0;       // The rest of the heap.
  size_t allocated = 0;  // Ever.
  size_t peak_heap = 0;
  size_t in_spans = 0;      // Pages that hold any block, dead but unswept ones included.
  size_t large_blocks = 0;  // A count.
};

// These wait for a pause that is under way, and the second for finalizers too.
Timings timings();
Usage usage();

// Writes the summary of `stats=1` to standard error.
void print_summary(Host& host);

// For the collecting thread. The first returns the bytes that this collection reclaims.
size_t note_survivors(const Pause& pause, size_t bytes);
void note_pause(const PauseTimes& times);
void note_collection(const CycleReport& report);

}  // namespace dgcx::gcx
