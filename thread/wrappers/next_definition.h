#pragma once

#include <dlfcn.h>

#include <atomic>

#include "base/message.h"

namespace dgcx::thread {

// The libc function that a wrapper stands in front of.
class NextDefinition {
 public:
  explicit constexpr NextDefinition(const char* name, const char* version = "")
      : name_(name), version_(version) {}

  // Called at load time, since dlsym() is not safe in a signal handler and many wrappers must be.
  void* resolve() {
    void* found = *version_ != '\0' ? dlvsym(RTLD_NEXT, name_, version_) : dlsym(RTLD_NEXT, name_);
    if (found == nullptr) dlerror();
    address_.store(found, std::memory_order_relaxed);  // Every thread would store the same.
    return found;
  }

  template <typename Signature>
  Signature* get() {
    void* address = address_.load(std::memory_order_relaxed);
    if (address == nullptr && (address = resolve()) == nullptr) fatal("this libc has no %s", name_);
    return reinterpret_cast<Signature*>(address);
  }

 private:
  const char* name_;
  const char* version_;
  std::atomic<void*> address_{nullptr};
};

}  // namespace dgcx::thread
