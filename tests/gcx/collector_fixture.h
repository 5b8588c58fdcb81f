#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <vector>

#include "gcx/alloc/allocation.h"
#include "gcx/alloc/blocks.h"
#include "gcx/cycle/collection.h"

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

// Each test starts with an empty heap, and with automatic collections and scavenging off.
class CollectorTest : public testing::Test, protected ExactHost {
 protected:
  void SetUp() override {
    ASSERT_TRUE(start(*this));
    forget_host_data();
    g_pacer.disable();
    g_scavenger.set_enabled(false);
    collect();
  }

  void TearDown() override {
    g_pacer.enable();
    release_own_mutator();
  }

  static void collect() { fullcollectshell(Cause::kExplicit); }
  static void** words(size_t size, Attrs attrs = 0) {
    return reinterpret_cast<void**>(allocate(size, attrs).base);
  }
  static bool exists(const void* block) { return static_cast<bool>(find_at(block)); }

  // Whether its memory is still kept, whatever a query says.
  static bool is_kept(const void* block) { return g_heap.find(block).base == block; }

  template <typename T>
  T* rooted(T* block) {
    stack.push_back(block);
    return block;
  }
};

}  // namespace dgcx::gcx
