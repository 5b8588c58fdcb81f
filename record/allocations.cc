#include "record/allocations.h"

#include <utility>

namespace dgcx::record {

bool Allocations::open(bool keeps_block_types, TypeNamer* namer) {
  namer_ = namer;
  return types_.open() && (!keeps_block_types || block_types_.open());
}

size_t Allocations::sample_interval() {
  return options().sample != 0 ? std::min(options().sample, kGiB) : 64 * kKiB;
}

std::optional<Sample> Allocations::note(const gcx::WatchedAllocation& allocation) {
  const gcx::Block& block = allocation.block;
  const bool keeps_type = block_types_.is_open() && !allocation.is_growth;
  if (!keeps_type && !allocation.is_sampled) return {};
  TypeId id = allocation.is_growth ? format::kGrowthInPlace : format::kUntyped;
  size_t stride = 0;
  if (namer_ == nullptr || allocation.is_growth) {
    stride = draw_stride(allocation, 0);
  } else {
    namer_(allocation.type, block.attrs, [&](const TypeSource& type) {
      stride = draw_stride(allocation, type.key);
      if (keeps_type || stride != 0) id = types_.id_of(type);
    });
  }
  if (keeps_type) block_types_.set(block, id);
  if (stride == 0) return {};
  return Sample{block.base, allocation.size, sample_interval(), stride, id};
}

// 0 unless it goes into the profile.
size_t Allocations::draw_stride(const gcx::WatchedAllocation& allocation, uintptr_t type) {
  if (!allocation.is_sampled) return 0;
  const size_t stride = options().sample != 0 ? 1 : strides_.next(type, allocation.size);
  return allocation.notes.random.one_in(stride) ? stride : 0;
}

void Allocations::note_cost(gcx::ThreadNotes& notes, Duration start, Duration end) {
  strides_.adapt(start - std::exchange(notes.last_sample_end, end), end - start);
}

}  // namespace dgcx::record
