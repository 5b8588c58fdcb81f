// A device writes into pinned pages without going through the page tables, so write protection
// does not notice. RDMA pins pages for long, and O_DIRECT for the length of a read. An io_uring can
// do either in private: the kernel counts no pins of a privileged process's ring, and a file that
// is registered with one needs no descriptor.
#pragma once

#include <sys/types.h>

#include <cstddef>

namespace dgcx::arch {

// Neither call takes a lock or allocates.
class UnseenWriters {
 public:
  // Reads /proc. `thread` is one that has the program's descriptor table.
  static UnseenWriters survey(pid_t thread);

  // On such a thread. Null if no such write can be under way, or else why one can.
  const char* reason() const;

 private:
  bool has_pinned_pages_ = false;
  bool has_mapped_ring_ = false;
  size_t descriptor_slots_ = 0;  // 0 if nothing is known.
};

}  // namespace dgcx::arch
