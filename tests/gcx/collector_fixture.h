#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <vector>

#include "gcx/process/life.h"

namespace dgcx::gcx {

// A host with no threads to stop and no stack to scan, so that what survives is exact.
class ExactHost : public Host {
 public:
  Tuning tuning() override { return {}; }
  bool may_collect() override { return true; }
  void stop_world() override {}
  void resume_world() override {}
  bool scans(const thread::Member& /*thread*/) override { return scans_threads; }

  void scan_roots(uintptr_t /*stack_top*/, RangeVisitor visit) override {
    visit(address_of(stack.data()), address_of(stack.data() + stack.size()));
  }

  void for_each_thread(FunctionRef<void(const ThreadPlace&)> /*visit*/) override {}
  bool admit_visitor() override { return true; }

  void forget_dead_blocks(LivenessTest is_live) override {
    if (on_forget) on_forget(is_live);
  }

  void finalize(const Block& block) override {
    finalized.push_back(block.base);
    if (on_finalize) on_finalize(block);
  }

  ExtraReference extra_reference() override {
    return [](const Block& block) { return reinterpret_cast<const void* const*>(block.base)[1]; };
  }

  const char* description() override { return "in a test"; }

  virtual ~ExactHost() = default;

  std::vector<const void*> stack;
  std::vector<const void*> finalized;
  bool scans_threads = true;
  std::function<void(const Block&)> on_finalize;
  std::function<void(LivenessTest)> on_forget;
};

// Each test has a collector of its own, with automatic collections and scavenging off.
class CollectorTest : public testing::Test, protected ExactHost, protected Parts {
 protected:
  void SetUp() override {
    own_parts = this;
    const auto complain = [](const char* problem) { FAIL() << problem; };
    ASSERT_TRUE(open(*this, parse_options("scavenge=0,max_heap=1G", complain)));
    ASSERT_TRUE(serve(*this, *this, setup.nobody));
    pacer.disable();
    collect();
  }

  void TearDown() override {
    forget_host_data(*this);
    stack.clear();
    on_forget = nullptr;
    mutators.release_own();
    collect();
    footprint.minimize();
    dismiss_threads(*this);
  }

  // Static, so that they can be passed as they are.
  static Block allocate(size_t size, Attrs attrs, Contents contents = Contents::kAny) {
    return parts().allocator.allocate({size, attrs, contents});
  }
  static void** words(size_t size, Attrs attrs = 0) {
    return reinterpret_cast<void**>(allocate(size, attrs).base);
  }
  static void free(const void* base, Reuse reuse) { parts().blocks.free(base, reuse); }
  static size_t extend(const void* base, size_t least, size_t most) {
    return parts().blocks.extend(base, least, most);
  }
  static void collect_for(Cause cause) { parts().collections.fullcollectshell(cause); }
  static void collect() { collect_for(Cause::kExplicit); }
  static Timings timings() { return parts().ledger.timings(); }
  static Usage usage() { return parts().ledger.usage(); }

  static Block find(const void* address) { return find_in(parts().heap, address); }
  static Block find_at(const void* base) { return if_at(base, find(base)); }
  static bool exists(const void* block) { return static_cast<bool>(find_at(block)); }
  // Whether its memory is still kept, whatever a query says.
  static bool is_kept(const void* block) { return parts().heap.find(block).base == block; }

  template <typename T>
  T* rooted(T* block) {
    stack.push_back(block);
    return block;
  }

 private:
  static Parts& parts() {
    own_parts->fork_alarm.check();  // A death test forks.
    return *own_parts;
  }

  static inline Parts* own_parts = nullptr;
};

}  // namespace dgcx::gcx
