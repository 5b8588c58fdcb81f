#pragma once

#include <optional>

#include "gcx/events.h"
#include "record/block_types.h"
#include "record/profile.h"
#include "record/strides.h"

namespace dgcx::record {

// What becomes of a watched allocation: its type is noted for snapshots, and it may be a sample.
class Allocations {
 public:
  // Before the first. False without memory.
  bool open(bool keeps_block_types, TypeNamer* namer);

  // The mean distance between the collector's samples.
  static size_t sample_interval();

  // On the thread that made it, with no lock. Returns the sample to take, if any.
  std::optional<Sample> note(const gcx::WatchedAllocation& allocation);
  // Likewise, once taking that has lasted from `start` to `end`.
  void note_cost(gcx::ThreadNotes& notes, Duration start, Duration end);

  constexpr TypeTable& types() { return types_; }
  const BlockTypes& block_types() const { return block_types_; }

 private:
  size_t draw_stride(const gcx::WatchedAllocation& allocation, uintptr_t type);

  TypeNamer* namer_ = nullptr;  // Null for a front end that knows no types.
  TypeTable types_;
  BlockTypes block_types_;
  Strides strides_;
};

inline constinit Allocations g_allocations;

}  // namespace dgcx::record
