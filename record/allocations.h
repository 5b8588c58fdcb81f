#pragma once

#include <optional>

#include "gcx/collector.h"
#include "record/profile.h"
#include "record/strides.h"

namespace dgcx::record {

// What becomes of the allocations that the collector tells of: their types get numbers, and some go
// into the profile.
class Allocations {
 public:
  // Null for a front end that knows no types.
  void name_types_with(TypeNamer* namer) { namer_ = namer; }
  // Before any of the rest. False without memory. Repeatable.
  bool open() { return types_.is_open() || types_.open(); }
  // Has every block keep its type's number, for snapshots. False without memory.
  bool tag_blocks() { return tags_blocks_ = open() && gcx::tag_blocks(); }
  bool tags_blocks() const { return tags_blocks_; }

  // The mean distance between the collector's samples. If that is set to 0, it adapts.
  size_t sample_interval() const;
  void set_sample_interval(size_t bytes) { fixed_interval_ = bytes; }

  // No lock, outside the gate.
  TypeId id_of(const void* type, gcx::Attrs attrs);
  // Likewise, on the thread that made it. Returns the sample to take, if any.
  std::optional<Sample> note(const gcx::SampledAllocation& allocation);
  // Likewise, once taking that has lasted from `start` to `end`.
  void note_cost(gcx::ThreadNotes& notes, Duration start, Duration end);

  constexpr TypeTable& types() { return types_; }

 private:
  size_t draw_stride(const gcx::SampledAllocation& allocation, uintptr_t type);

  TypeNamer* namer_ = nullptr;
  TypeTable types_;
  bool tags_blocks_ = false;
  std::atomic<size_t> fixed_interval_{0};
  Strides strides_;
};

inline constinit Allocations g_allocations;

}  // namespace dgcx::record
