// Front door, 2 of 5: what the collector needs from the runtime that it serves.
#pragma once

#include "base/range.h"
#include "gcx/block.h"
#include "thread/registry.h"

namespace dgcx::gcx {

// Settings that a language runtime has its own way to give.
struct Tuning {
  bool start_disabled = false;
  bool wants_short_pauses = false;
  bool wants_precision = false;
  size_t initial_reserve = 0;
  double heap_factor = 0;  // The heap's size as a multiple of live data. 0 leaves it to the policy.
  size_t heap_limit = SIZE_MAX;  // A soft limit on the bytes in blocks, live or not.
  unsigned max_helpers = UINT32_MAX;
};

struct ThreadPlace {
  pthread_t handle;
  uintptr_t stack_end;  // Of the stack that it is using, or 0 if that is not known.
};

using LivenessTest = FunctionRef<bool(const void* block)>;

// A process has one.
//
// Rule "caller's stack": its methods are called on the program thread that is collecting, and on
// the stack that it was using, unless noted.
class Host {
 public:
  // Asked once, in a turn, at the first allocation.
  virtual Tuning tuning() = 0;

  // False for a thread whose stack the host could not report.
  virtual bool may_collect() = 0;

  // Calls work() with whatever foreign lock keeps the roots from being unmapped. No lock is held.
  virtual void hold_roots(FunctionRef<void()> work) { work(); }

  // Rule "whose list": the host alone decides which threads are stopped. The gate is closed.
  virtual void stop_world() = 0;
  virtual void resume_world() = 0;

  // World stopped. Whether this thread's stack and registers are among the roots.
  virtual bool scans(const thread::Member& thread) = 0;

  // World stopped. Reports stacks, registers and TLS. The calling thread's registers are on its
  // stack, above `stack_top`. A range is read later in the pause. Needs hold_roots().
  virtual void scan_roots(uintptr_t stack_top, RangeVisitor visit) = 0;
  // Likewise for static data, unless the host registers that as ranges.
  virtual void scan_static_roots(RangeVisitor /*visit*/) {}

  // World stopped. For naming the roots in a snapshot.
  virtual void for_each_thread(FunctionRef<void(const ThreadPlace&)> visit) = 0;
  // Makes the calling thread one that may collect, until it exits, if the host allows that.
  virtual bool admit_visitor() = 0;
  // For such a thread, if it goes back to the program's code.
  virtual void dismiss_visitor() {}

  // World stopped. The memory of every block that is not live is about to be reused.
  virtual void forget_dead_blocks(LivenessTest /*is_live*/) {}

  // World running, no lock held. May allocate, collect and throw.
  virtual void finalize(const Block& block) = 0;

  // For precise scanning, of a request's type. No lock, outside the gate.
  virtual PointerMap pointer_map_of(const void* /*type*/, Attrs /*attrs*/) { return {}; }

  // Of a finalizable block, as a request would give it, or null.
  virtual const void* type_of(const Block& /*block*/) { return nullptr; }

  // What the finalizer of a pointer-free block will read in the heap, or null. Any thread.
  using ExtraReference = const void* (*)(const Block&);
  virtual ExtraReference extra_reference() {
    return [](const Block& /*block*/) -> const void* { return nullptr; };
  }

  // False if a throw from a finalizer can leave its thread's turn unended for a while.
  virtual bool exceptions_run_cleanups() { return true; }

  // On a thread that is about to allocate for the first time. False fails that allocation.
  virtual bool admit_mutator() { return true; }
  // On such a thread as it exits.
  virtual void on_mutator_exit() {}

  // With the gate closed. The second returns whether threads were left behind in the parent.
  virtual void before_fork() {}
  virtual bool after_fork(bool /*in_child*/) { return false; }

  // For `stats=1`: how the program reaches dgcx, and who stops its threads.
  virtual const char* description() = 0;
  virtual const char* stopper() { return "dgcx"; }
  virtual bool has_short_cuts() { return false; }

 protected:
  ~Host() = default;
};

}  // namespace dgcx::gcx
