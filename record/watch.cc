#include "record/watch.h"

#include "base/errno_guard.h"
#include "base/options.h"
#include "gcx/process/process.h"
#include "record/records.h"

namespace dgcx::gcx {
namespace {

constinit Strides g_strides;

size_t interval() { return options().sample != 0 ? std::min(options().sample, kGiB) : 64 * kKiB; }

}  // namespace

WatchedAllocation::WatchedAllocation(size_t size) : size_(size) {
  if (!g_records.is_awake()) [[unlikely]]
    g_records.wake();
  Mutator* self = own_mutator();
  if (self == nullptr) return;
  auto& [unwatched_bytes, unsampled_bytes, sampler] = self->watching;
  const bool watches_all = g_block_types.is_open();
  unwatched_bytes = 0;
  if (!g_records.wants_samples()) {
    if (!watches_all) unwatched_bytes = SIZE_MAX;
    return;
  }
  size_t& gap = watches_all ? unsampled_bytes : unwatched_bytes;
  if (!sampler.is_seeded()) [[unlikely]] {
    sampler.seed(now().count() ^ address_of(self));
    gap = sampler.draw_gap(interval());
  }
  if (!__builtin_sub_overflow(gap, size, &gap)) return;
  gap = sampler.draw_gap(interval());
  sampler_ = &sampler;
}

void WatchedAllocation::note(const void* address, const TypeSource& type) const {
  if (address == nullptr) return;
  if (g_block_types.is_open()) g_block_types.set(g_heap.spans(), address, g_types.id_of(type));
  if (const size_t stride = draw_stride(type.key))
    take_sample(address, g_types.id_of(type), stride);
}

void WatchedAllocation::note_growth(const void* base) const {
  if (const size_t stride = draw_stride(0)) take_sample(base, format::kGrowthInPlace, stride);
}

size_t WatchedAllocation::draw_stride(uintptr_t type) const {
  if (sampler_ == nullptr) return 0;
  const size_t stride = options().sample != 0 ? 1 : g_strides.next(type, size_);
  return sampler_->draw_one_in(stride) ? stride : 0;
}

[[gnu::noinline]] void WatchedAllocation::take_sample(const void* address, TypeId type,
                                                      size_t stride) const {
  const ErrnoGuard errno_guard;
  const Duration start = now();
  CallStack stack;
  stack.capture();
  g_records.note_sample({g_heap.find(address).base, size_, interval(), stride, type}, stack);
  const Duration end = now();
  g_strides.adapt(sampler_->note_sample(start, end), end - start);
}

Block allocate_untyped(size_t size, Attrs attrs, Contents contents) {
  if (!must_watch(size)) return allocate(size, attrs, contents);
  const WatchedAllocation watched(size);
  const Block block = allocate(size, attrs, contents);
  watched.note(block.base);
  return block;
}

void restart_watching() {
  if (t_mutator != nullptr) t_mutator->watching = {};
}

}  // namespace dgcx::gcx
