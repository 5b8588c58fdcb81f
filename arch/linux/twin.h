// Tells which pages have been written, with no privilege and no userfaultfd.
//
// The twin is a child that shares this process's pages and only sleeps. The kernel copies a page
// when this process first writes to it, and the page map then calls the page exclusive. That lasts
// until there is a new twin. If the twin dies, every page is exclusive, which is safe.
//
// What is not safe is a fork of the program's own, which shares the written pages again and may run
// no handler. Two pages stand guard against that. The *canary* is dropped by the twin, so it is
// exclusive just while no other child has it. The *tripwire* takes a fault if there has been any
// fork since it was last written. A child gives up its pages in address order, so an exclusive
// canary vouches only for those below it.
//
// The twin unmaps all that it need not share. It has no descriptor, raises no SIGCHLD, is not seen
// by wait(), and is the first to be killed when memory runs out. It dies with the thread that made
// it, which is the only one that may call anything here.
#pragma once

#include <sys/types.h>

#include "arch/linux/own_memory.h"
#include "base/futex.h"
#include "base/mapped_vector.h"

namespace dgcx::arch {

class Twin {
 public:
  explicit constexpr Twin(OwnMemory& memory) : memory_(memory) {}

  // Opens the memory too. The guard pages go at `guard_hint` if that is free. Returns null, or why
  // this system refuses.
  const char* open(uintptr_t guard_hint);
  // In the child of a fork.
  void forget();

  // Replaces any earlier twin. Returns once it has dropped the rest below the guard pages, or has
  // had some milliseconds for that. Threads that take a fault wait meanwhile.
  bool begin(std::span<const Range> shared);
  void end();
  bool is_alive() const { return pid_ != 0; }
  // At most this much has been copied since begin().
  size_t copied_bytes() const;

  // Reports, in address order, the pages of these that may have been written since begin().
  void find_written(std::span<const Range> parts, RangeVisitor visit);
  // Whether every page here has memory that only this process uses.
  bool owns_all_of(Range range) const;

 private:
  bool map_guards(uintptr_t hint);
  bool list_needs();
  bool list_gaps(std::span<const Range> shared);
  bool list_own_pages(Range range);
  bool has_tripped();
  Range canary() const;

  OwnMemory& memory_;
  pid_t pid_ = 0;
  uintptr_t guards_ = 0;
  Futex* word_ = nullptr;  // In memory that the twin writes to as well.
  size_t faults_at_begin_ = 0;
  bool has_seen_fork_ = false;
  // The canaries of this process's ancestors. A twin that outlasts its parent must still hold them.
  MappedVector<Range> heirlooms_;
  MappedVector<Range> needs_;  // Those, and what the twin runs on.
  MappedVector<Range> ranges_;
};

}  // namespace dgcx::arch
