#pragma once

#include <atomic>

#include "base/compiler.h"

// Weak, so that a program which defines the name itself still links, and keeps its own.
#define DGCX_WRAPPER DGCX_EXPORT __attribute__((weak))

namespace dgcx::thread {

// Until it is set, as in a process that is not D, the wrappers pass straight through.
inline constinit std::atomic<bool> g_wrappers_started{false};

// The function that a wrapper stands in front of: libc's, or another library's that comes first.
class NextDefinition {
 public:
  explicit constexpr NextDefinition(const char* name, const char* version = "")
      : name_(name), version_(version) {}

  // Called at load time, since dlsym() is not safe in a signal handler and many wrappers must be.
  // A function that this libc lacks fails with ENOSYS.
  void* resolve();

  template <typename Signature>
  Signature* get() {
    void* address = address_.load(std::memory_order_relaxed);
    return reinterpret_cast<Signature*>(address != nullptr ? address : resolve());
  }

  // Any other library's may run any code.
  bool is_in_libc();

 private:
  void* find_in(void* scope) const;

  const char* name_;
  const char* version_;
  std::atomic<void*> address_{nullptr};  // Relaxed: every thread would store the same.
};

}  // namespace dgcx::thread
