// Front door, 3 of 5: what the collector tells of its work.
#pragma once

#include "base/clock.h"
#include "base/options.h"
#include "base/random.h"
#include "gcx/block.h"

namespace dgcx::gcx {

enum class Cause : uint8_t {
  kGrowth,         // Skipped if collections have been disabled, or room has been made, meanwhile.
  kStress,         // As kGrowth, but skipped only for the first reason.
  kExplicit,       // Returns with the heap swept.
  kExplicitMinor,  // As kExplicit, but minor if that is possible.
  kOutOfMemory,    // Full, and leaves the sweep to be done.
  kShutdown,       // Finalizes what only stacks and TLS hold, and reclaims nothing.
  kProfile,        // Tells a profile what is live at the end. Runs no finalizer.
  kIdle,           // Takes every finalizable block to be live.
};

enum class CycleKind : uint8_t {
  kFull,
  // Marks stay from the last cycle, and marking starts from the roots and the written pages.
  kMinor,
  // A full mark, of which only the start and the end stop the world.
  kConcurrent,
  // For shutdown. Stacks and TLS are not roots, so what only they hold is finalized. Threads may
  // still be using it, so nothing is reclaimed.
  kFinalizeOnly,
};

struct HeapMeasurements {
  size_t live_bytes = 0;     // After a minor cycle, all that are marked.
  size_t scanned_bytes = 0;  // Of live blocks and roots: the cost of a cycle.
  unsigned busy_threads = 1;
  bool was_barely_written = false;  // What was allocated since the cycle before.
};

// Of the marking beside the program, in bytes.
struct Pace {
  size_t allocated = 0;  // Meanwhile.
  size_t marked = 0;
  size_t assisted = 0;     // Marked by allocating threads, since the collector's own were behind.
  size_t first_round = 0;  // Marked before any write was looked at a second time.
};

// What a cycle measured.
struct CycleReport {
  Cause cause{};
  CycleKind kind = CycleKind::kFull;
  HeapMeasurements measured;
  size_t growth = 0;               // Since the cycle before,
  Duration interval{};             // which ended this long ago.
  size_t root_bytes = 0;           // Of the bytes scanned.
  size_t fleeting_root_bytes = 0;  // Those of them that every pause must read.
  size_t rescanned_bytes = 0;      // In the last pause, because they were written.
  size_t written_bytes = 0;        // Likewise in the whole cycle, as often as they were.
  size_t kept_for_finalizers = 0;  // Marked, but not counted as live.
  size_t reclaimed_bytes = 0;
  bool has_armed_pages = false;  // So a minor cycle can follow.
  bool took_one_pause = true;
  Pace pace;
  Duration longest_pause{};
  Duration start{};
  Duration end{};
};

// Why a pause was longer than `max_pause`.
enum class Miss : uint8_t {
  kNone,
  // It could not be split.
  kAskedFor,
  kNoTracking,
  kNoRetreat,
  // This took most of it.
  kStopping,
  kFindingWrites,
  kRoots,
  kMarking,
};

struct PauseTimes {
  Duration start{};
  Duration whole{};
  Duration stopping{};
  Duration harvesting{};  // Asking what was written.
  Duration roots{};       // Not told from the marking in a full cycle.
  Miss miss = Miss::kNone;

  Duration marking() const { return whole - stopping - harvesting - roots; }
};

// One thread's time in a collection, as moments.
struct Stall {
  Cause cause{};
  Duration entered{};  // When it left the program. That may have been for an earlier pause.
  Duration began{};
  Duration collected{};
  Duration finalized{};
  Duration ended{};
};

struct Timings {
  size_t collections = 0;  // Of every kind.
  size_t minor_collections = 0;
  size_t concurrent_collections = 0;
  Duration total_time{};  // Without finalizers and the lazy sweep.
  Duration longest_time{};
  Duration total_pause{};
  Duration longest_pause{};
  size_t missed_pauses = 0;
  PauseTimes longest_short_pause;  // Of a minor or concurrent cycle.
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

// How the collector is running.
struct Status {
  Mode mode{};  // As asked for.
  Duration pause_goal{};
  bool is_tracking = false;
  const char* tracker = nullptr;             // The latest that has worked.
  const char* reason_for_tracker = nullptr;  // Why it is not the better one.
  const char* tracking_refusal = nullptr;
  size_t soft_limit = SIZE_MAX;  // On resident memory.
  size_t min_growth = 0;
  size_t surviving_bytes = 0;  // Of the last cycle.
  size_t heap_bytes = 0;
  unsigned marking_threads = 1;
  size_t peak_backlog_bytes = 0;
};

// What the listener must hear of, besides collections.
struct Watch {
  bool finalizers = false;
  // Samples a request of `size` bytes with the chance 1 - exp(-size / this). 0 samples none.
  size_t sample_interval = 0;
};

// Kept for the listener, for each thread. It starts as zeros, and again in the child of a fork.
struct ThreadNotes {
  Random random;
  Duration last_sample_end{};
};

struct SampledAllocation {
  Block block;
  size_t size;  // As asked for.
  const void* type;
  bool is_growth;  // Then `size` bytes were added to the block in place.
  ThreadNotes& notes;
};

// For dgcx's own records. Every call comes with the world running, and none may allocate or throw.
class Listener {
 public:
  // On the collecting thread, with the collection lock.
  virtual void before_pause() {}
  virtual void after_pause(const PauseTimes& /*times*/) {}
  virtual void after_cycle(const CycleReport& /*report*/, const Status& /*status*/) {}
  // Likewise, for the pause of a walk_heap().
  virtual void after_walk(Duration /*start*/, Duration /*end*/) {}

  // On a thread that is about to return to the program, with no lock.
  virtual void after_stall(const Stall& /*stall*/) {}
  virtual void after_assist(Duration /*time*/) {}
  virtual void after_sample(const SampledAllocation& /*allocation*/) {}
  // Likewise, but before an allocation or a collection. It may use the collector's settings.
  virtual void on_slow_path() {}
  // Before blocks are tagged for precise scanning. False without memory.
  virtual bool prepare_tags() { return true; }
  // While blocks are tagged. One type must always get the same, and no other type that one.
  virtual Tag tag_for(const void* /*type*/, Attrs /*attrs*/) { return kNoTag; }
  // Between finalizers. If they are quick, one type stands for a batch.
  virtual void after_finalizers(const void* /*type*/, size_t /*count*/, Duration /*time*/) {}
  // On any thread, with no lock.
  virtual void after_scavenging(size_t /*heap_bytes*/) {}

  // Around a fork, and around the stopping of threads for the program's own ends. The first takes
  // whatever lock the calls above take, which must have Rank::kListener.
  virtual void hold_still() {}
  virtual void let_go() {}
  // In the child of any fork, with no lock.
  virtual void forget_parent() {}
};

struct CollectionEvent {
  enum class Phase : uint8_t { kBegin, kEnd };

  Phase phase = Phase::kBegin;
  // For kEnd:
  size_t live_bytes = 0;
  size_t reclaimed_bytes = 0;
  Duration pause{};
};

// For the program's callbacks. One is told of each collection, on the collecting thread, with the
// world running and no lock held. It may allocate, read statistics and throw, but cannot collect.
struct Observer {
  void (*notify)(const CollectionEvent& event, const Observer& self);
  void* function;
  void* context;

  bool operator==(const Observer&) const = default;
};

}  // namespace dgcx::gcx
