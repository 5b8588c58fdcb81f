// The host for C, Tango and the `gc_*` names. Such a program has no runtime that knows its threads,
// so the thread layer's registry stands in for one.
#pragma once

#include "gcx/host.h"

namespace dgcx::druntime {

// For programs with no thread list of their own. The roots are the stacks, registers and TLS of the
// threads attached to the thread layer, and all static data. Subclasses say how to finalize.
class StandaloneHost : public gcx::Host {
 public:
  gcx::Tuning tuning() override { return {}; }
  bool admit_mutator() override;
  bool may_collect() override;
  void stop_world() override;
  void resume_world() override;
  bool scans(const thread::Member& thread) override { return thread.stack_end != 0; }
  void hold_roots(FunctionRef<void()> work) override;
  void scan_roots(uintptr_t stack_top, RangeVisitor visit) override;
  void scan_static_roots(RangeVisitor visit) override;
  void for_each_thread(FunctionRef<void(const gcx::ThreadPlace&)> visit) override;
  bool admit_visitor() override { return StandaloneHost::admit_mutator(); }
  void before_fork() override;
  bool after_fork(bool in_child) override;

 protected:
  ~StandaloneHost() = default;
};

// Starts the collector and attaches the caller. False, with a message, if that cannot be done.
bool start_standalone(gcx::Host& host);

// A program's own suspension of the attached threads. They nest, and the caller is attached first.
// No thread is stopped inside the collector, so the caller can go on allocating and collecting.
void suspend_attached_threads();
void resume_attached_threads();

// The first ends the process if it fails.
void attach_this_thread();
void detach_this_thread();

}  // namespace dgcx::druntime
