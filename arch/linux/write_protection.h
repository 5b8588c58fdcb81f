// Asks the kernel which pages have been written: userfaultfd in its asynchronous mode, read through
// PAGEMAP_SCAN. The first write to an armed page takes a fault that the kernel resolves by itself.
// A page that was never armed reads as written.
//
// Only the thread that opens it may call anything here. See OwnMemory.
#pragma once

#include <string_view>

#include "arch/linux/own_memory.h"

namespace dgcx::arch {

class WriteProtection {
 public:
  explicit constexpr WriteProtection(OwnMemory& memory) : memory_(memory) {}

  // Opens the memory too. Returns null, or why this system refuses.
  const char* open();
  // Disarms every page, for good.
  void uncover_all() { close_if_open(faults_); }
  // In the child of a fork.
  void forget() { faults_ = -1; }

  // Adds memory to what can be scanned.
  bool cover(uintptr_t begin, uintptr_t end) const;

  // Spares the program the faults. Failure changes nothing that matters.
  void disarm(uintptr_t begin, uintptr_t end) const;

  // Arms the pages, and then reports those that had been written, in address order. After a failure
  // nothing is known, since pages may have been armed and not reported.
  bool take_written(uintptr_t begin, uintptr_t end,
                    FunctionRef<void(uintptr_t, uintptr_t)> visit) const;

  // Whether every page here is a small one with memory of its own. Works after uncover_all().
  bool is_full_of_small_pages(uintptr_t begin, uintptr_t end) const;

 private:
  const char* open_descriptors();

  OwnMemory& memory_;
  int faults_ = -1;
};

// Whether a kernel release such as "6.8.10-generic" is free of the fault that lost dirty bits
// (CVE-2024-36943). Ubuntu's stay at "6.8.0", and give their level at the end of a signature.
bool kernel_keeps_dirty_bits(std::string_view release);
bool signature_keeps_dirty_bits(std::string_view signature);

}  // namespace dgcx::arch
