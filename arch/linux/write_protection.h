// Asks the kernel which pages have been written: userfaultfd in its asynchronous mode, read through
// PAGEMAP_SCAN. The first write to an armed page takes a fault that the kernel resolves by itself.
// A page that was never armed reads as written.
//
// Programs close descriptors that they do not own, and reuse the numbers. So the thread that opens
// this first gives up the process's descriptor table for an empty one of its own. The program can
// then neither see nor close ours, dgcx cannot touch the program's, and a fork copies none.
//
// Only that thread may call anything here. It has no standard error.
#pragma once

#include <cstdint>

#include "base/function_ref.h"

namespace dgcx::arch {

class WriteProtection {
 public:
  // Returns null, or why this system refuses.
  const char* open();
  // Disarms every page, for good.
  void uncover_all();
  // As uncover_all(), and gives up the rest.
  void close();

  // Adds anonymous memory to what can be scanned.
  bool cover(uintptr_t begin, uintptr_t end) const;

  // Spares the program the faults. Failure changes nothing that matters.
  void disarm(uintptr_t begin, uintptr_t end) const;

  // Arms the pages, and then reports those that had been written, in address order. After a failure
  // nothing is known, since pages may have been armed and not reported.
  bool take_written(uintptr_t begin, uintptr_t end,
                    FunctionRef<void(uintptr_t, uintptr_t)> visit) const;

  // Whether every page here is a small one with memory of its own. Works until close().
  bool is_full_of_small_pages(uintptr_t begin, uintptr_t end) const;

 private:
  const char* open_descriptors();
  bool is_fatal_to_open();

  int faults_ = -1;
  int pagemap_ = -1;
};

// Whether a kernel release such as "6.8.10-generic" is free of the fault that lost dirty bits
// (CVE-2024-36943).
bool kernel_keeps_dirty_bits(const char* release);

}  // namespace dgcx::arch
