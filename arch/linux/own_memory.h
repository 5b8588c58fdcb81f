// The files through which a tracker's thread looks at this process's memory.
//
// Programs close descriptors that they do not own, and reuse the numbers. So the thread that opens
// these first gives up the process's descriptor table for an empty one of its own. The program can
// then neither see nor close ours, dgcx cannot touch the program's, and a fork copies none.
//
// Only that thread may call anything here. It has no standard error. System calls are made
// directly, since sanitizers and preloaded libraries assume one table.
#pragma once

#include <span>

#include "base/range.h"

namespace dgcx::arch {

class OwnMemory {
 public:
  // What the page map says of a page.
  static constexpr uint64_t kPresent = uint64_t{1} << 63;
  static constexpr uint64_t kOfFile = uint64_t{1} << 61;  // Or of shared memory.
  static constexpr uint64_t kExclusive = uint64_t{1} << 56;

  // Returns null, or why this system refuses.
  const char* open();
  void close();

  bool has_own_table() const { return has_own_table_; }
  int pagemap() const { return pagemap_; }
  // An entry for each page from `address` on.
  bool describe(uintptr_t address, std::span<uint64_t> entries) const;
  // False, and no fault, if any of it is not mapped.
  bool read(uintptr_t address, std::span<uintptr_t> words) const;

 private:
  bool has_own_table_ = false;
  int pagemap_ = -1;
  int memory_ = -1;
};

void close_if_open(int& descriptor);

// Whether a seccomp filter would kill the process for a system call that `attempt` makes, rather
// than refuse it. Under any filter, a child finds out.
bool is_fatal_to(FunctionRef<void()> attempt);

}  // namespace dgcx::arch
