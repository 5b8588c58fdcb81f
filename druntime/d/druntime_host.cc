#include "druntime/d/druntime_host.h"

#include <cstdio>

#include "druntime/d/array_cache.h"
#include "druntime/d/ending.h"
#include "druntime/d/exit.h"
#include "druntime/d/finalization.h"
#include "druntime/d/gcopt.h"
#include "druntime/d/libraries.h"
#include "druntime/d/pointer_maps.h"
#include "druntime/d/runtime_thread.h"
#include "druntime/d/stopping.h"
#include "druntime/d/thread_list.h"
#include "druntime/d/thread_roots.h"
#include "gcx/collector.h"
#include "thread/stopper.h"

namespace dgcx::druntime {
namespace {

// Needs the collection lock, which keeps the runtime from shutting down.
bool can_walk_threads() {
  return !has_runtime_ended() && uses_own_stopper() &&
         *g_runtime.data<void*>(Symbol::kFirstThread) != nullptr;
}

bool is_known_to_runtime() { return !has_runtime_ended() && g_runtime.this_thread() != nullptr; }

// thread_scanAll() dereferences the calling thread's Thread, unless dgcx hides the list of threads.
DGCX_THREAD_LOCAL bool t_is_visitor = false;

class DruntimeHost final : public gcx::Host {
 public:
  gcx::Tuning tuning() override { return gcopt_tuning(); }

  bool may_collect() override {
    return (is_known_to_runtime() || (t_is_visitor && !has_runtime_ended())) &&
           !g_exit.forbids_collecting();
  }

  void stop_world() override { stop_runtime_threads(); }
  void resume_world() override { resume_runtime_threads(); }

  bool scans(const thread::Member& thread) override {
    return &thread == thread::current() || is_stopped(thread.handle);
  }

  void scan_roots(uintptr_t stack_top, RangeVisitor visit) override {
    scan_runtime_threads(stack_top, visit);
  }

  void for_each_thread(FunctionRef<void(const gcx::ThreadPlace&)> visit) override {
    for_each_runtime_thread(visit);
  }

  bool admit_visitor() override {
    auto* attach = g_runtime.function<void*()>(Symbol::kAttachThis);
    if (has_runtime_ended()) return false;
    if (attach == nullptr) return t_is_visitor = uses_own_stopper() && knows_thread_locals();
    attach();  // It allocates a Thread, so on_mutator_exit() will detach it.
    return true;
  }

  void dismiss_visitor() override { t_is_visitor = false; }

  void forget_dead_blocks(gcx::LivenessTest is_live) override { evict_dead_arrays(is_live); }

  [[gnu::flatten]] void finalize(const gcx::Block& block) override {
    if (!RuntimeThread::is_in_use(block)) return druntime::finalize(block);
    gcx::change_attrs(block.base, kFinalize, 0);  // For a later collection.
  }

  gcx::PointerMap pointer_map_of(const void* type, gcx::Attrs attrs) override {
    return druntime::pointer_map_of(static_cast<const TypeInfo*>(type), attrs);
  }

  const void* type_of(const gcx::Block& block) override { return type_of_finalizable(block); }

  ExtraReference extra_reference() override { return druntime::extra_reference; }

  bool admit_mutator() override {
    if (uses_own_stopper()) thread::unmask_stop_signal();
    g_exit.expect();
    return true;
  }

  void on_mutator_exit() override {
    gcx::between_pauses([] {
      if (is_known_to_runtime()) unlist_this_thread();
    });
  }

  void before_fork() override {
    holds_list_ = can_walk_threads();
    if (holds_list_) lock_thread_list();
  }

  bool after_fork(bool in_child) override {
    if (!holds_list_) return false;
    const bool has_dropped = in_child && drop_threads_lost_in_fork();
    unlock_thread_list();
    return has_dropped;
  }

  const char* description() override {
    snprintf(description_, sizeof description_, "under %s with druntime %s",
             g_runtime.compiler_name(), g_runtime.version_range());
    return description_;
  }

  const char* stopper() override { return uses_own_stopper() ? "dgcx" : "the runtime"; }
  bool has_short_cuts() override { return g_runtime.has_rebound_hooks; }

 private:
  char description_[64] = {};
  bool holds_list_ = false;
};

constinit DruntimeHost g_host;

}  // namespace

gcx::Host& druntime_host() { return g_host; }

}  // namespace dgcx::druntime
