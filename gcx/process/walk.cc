#include "gcx/process/walk.h"

#include <cstring>

#include "arch/cpu/registers.h"

namespace dgcx::gcx {
namespace {

class HeapInPause final : public StoppedHeap {
 public:
  HeapInPause(const Parts& parts, const Pause& pause)
      : spans_(parts.heap.spans()),
        tags_(parts.heap.tags()),
        layouts_(parts.heap.layouts()),
        roots_(parts.roots),
        pause_(pause) {}

  void for_each_root(FunctionRef<void(const Root&)> visit) const override {
    roots_.for_each(pause_, {}, visit);
  }

  Block block_at(const void* address) const override { return spans_.find(address); }
  Block block_kept_by(const void* word) const override {
    const Block block = spans_.find(word);
    return is_kept_by_base_only(block) ? if_at(word, block) : block;
  }
  bool may_hold_pointer(const Block& block, size_t word) const override {
    const Layout* layout = layouts_ == nullptr ? nullptr : layouts_->of(spans_.map(), block.base);
    return layout == nullptr || layout->holds_pointer(block.size, word);
  }
  Tag tag_of(const Block& block) const override {
    return tags_.is_open() ? tags_.get(spans_.map(), block.base) : kNoTag;
  }
  uintptr_t base() const override { return spans_.map().base(); }
  size_t slot_count() const override { return spans_.state_index_limit(); }

 private:
  const SpanTable& spans_;
  const Tags& tags_;
  const Layouts* layouts_;
  const RootSet& roots_;
  const Pause& pause_;
};

[[gnu::noinline]] bool walk_from(Parts& parts, uintptr_t stack_top,
                                 FunctionRef<void(const StoppedHeap&)> walk) {
  Host& host = *parts.setup.host;
  bool has_walked = false;
  const auto in_pause = [&] {
    const Locked locked(parts.collection_lock);
    if (!host.may_collect()) return;  // It may have shut down meanwhile.
    parts.heap.finish_sweep();
    Duration start{};
    {
      const Pause pause(parts.world, stack_top);
      start = pause.start();
      walk(HeapInPause(parts, pause));
    }
    parts.setup.listener->after_walk(start, now());
    has_walked = true;
  };
  parts.turns.during([&](Turns::Work work) { host.hold_roots(work); }, in_pause, [] {});
  return has_walked;
}

}  // namespace

[[gnu::noinline]] bool walk_heap(Parts& parts, FunctionRef<void(const StoppedHeap&)> walk) {
  if (!parts.collections.may_collect_now()) return false;
  arch::Registers registers;
  arch::capture(registers);
  const bool has_walked = walk_from(parts, arch::stack_pointer(), walk);
  explicit_bzero(&registers, sizeof registers);  // Also rules out a tail call.
  return has_walked;
}

}  // namespace dgcx::gcx
