// A device writes into pinned pages without going through the page tables, so no tracker notices.
// RDMA pins pages for long, and O_DIRECT for the length of a read. An io_uring can do either in
// private: the kernel counts no pins of a privileged process's ring, and a file that is registered
// with one needs no descriptor.
//
// A ring that is registered with a thread even works on after its own descriptor is closed, and
// then shows only among the mappings. Those can take long to read, but a new ring also changes the
// size of what is mapped besides private data. One in the program's own memory has no mapping
// either, and only that thread can ask for it. See also thread/ring_watch.h.
//
// Nothing here takes a lock or allocates.
#pragma once

#include "arch/linux/machine.h"

namespace dgcx::arch {

class UnseenWriters {
 public:
  static constexpr char kHasRing[] = "the program has an io_uring";

  // These read /proc. `thread` is one that has the program's descriptor table.
  void survey(pid_t thread) { status_ = ThreadStatus::of(thread); }
  bool have_mappings_changed() const { return status_.foreign_bytes != foreign_bytes_when_read_; }
  // goes_on() gets the number that have been read. If it stops, they still count as changed.
  void read_mappings(FunctionRef<bool(size_t)> goes_on);

  // On such a thread. Null if no such write can be under way, or else why one can.
  const char* reason() const;
  // Likewise on the very thread that was surveyed, for what no other can see.
  const char* reason_in_own_thread() const;

 private:
  ThreadStatus status_;
  size_t foreign_bytes_when_read_ = 0;
  bool has_mapped_ring_ = false;
};

}  // namespace dgcx::arch
