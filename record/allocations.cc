#include "record/allocations.h"

#include <utility>

namespace dgcx::record {

size_t Allocations::sample_interval() const {
  const size_t fixed = fixed_interval_;
  return fixed != 0 ? std::min(fixed, kGiB) : 64 * kKiB;
}

TypeId Allocations::id_of(const void* type, gcx::Attrs attrs) {
  TypeId id = format::kUntyped;
  if (namer_ != nullptr)
    namer_(type, attrs, [&](const TypeSource& source) { id = types_.id_of(source); });
  return id;
}

std::optional<Sample> Allocations::note(const gcx::SampledAllocation& allocation) {
  TypeId id = allocation.is_growth ? format::kGrowthInPlace : format::kUntyped;
  size_t stride = 0;
  if (namer_ == nullptr || allocation.is_growth) {
    stride = draw_stride(allocation, 0);
  } else {
    namer_(allocation.type, allocation.block.attrs, [&](const TypeSource& type) {
      stride = draw_stride(allocation, type.key);
      if (stride != 0) id = types_.id_of(type);
    });
  }
  if (stride == 0) return {};
  return Sample{allocation.block.base, allocation.size, sample_interval(), stride, id};
}

// 0 unless it goes into the profile.
size_t Allocations::draw_stride(const gcx::SampledAllocation& allocation, uintptr_t type) {
  const size_t stride = fixed_interval_ != 0 ? 1 : strides_.next(type, allocation.size);
  return allocation.notes.random.one_in(stride) ? stride : 0;
}

void Allocations::note_cost(gcx::ThreadNotes& notes, Duration start, Duration end) {
  strides_.adapt(start - std::exchange(notes.last_sample_end, end), end - start);
}

}  // namespace dgcx::record
