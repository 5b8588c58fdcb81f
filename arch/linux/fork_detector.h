// Tells a process that it is the child of a fork, even of one that ran no handlers. The kernel
// gives a child zeros in place of one page, so asking costs a load.
#pragma once

#include <sys/mman.h>

#include "base/errno_guard.h"
#include "base/mapping.h"

namespace dgcx::arch {

class ForkDetector {
 public:
  // False without memory.
  bool open() {
    void* page = map_memory(os_page_size());
    if (page == nullptr) return false;
    const ErrnoGuard errno_guard;
    madvise(page, os_page_size(), MADV_WIPEONFORK);
    is_parent_ = static_cast<bool*>(page);
    rearm();
    return true;
  }

  bool has_forked() const { return is_parent_ != nullptr && !*is_parent_; }
  void rearm() { *is_parent_ = true; }

 private:
  bool* is_parent_ = nullptr;
};

}  // namespace dgcx::arch
