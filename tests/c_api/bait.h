#pragma once

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <pthread.h>
#include <sys/syscall.h>

#include <atomic>
#include <cstring>
#include <fstream>
#include <functional>
#include <thread>
#include <vector>

#include "include/dgcx.h"

namespace dgcx {

// Runs on a stack that no other thread will reuse, so it leaves no stale pointer behind.
inline void run_apart(std::function<void()> body) {
  std::vector<char> stack(1 << 20);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, stack.data(), stack.size());
  pthread_t thread{};
  const auto run = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  ASSERT_EQ(pthread_create(&thread, &attributes, run, &body), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  explicit_bzero(stack.data(), stack.size());
}

// A block that nothing points to, and that no stale word can: its address has never been used.
class Bait {
 public:
  Bait() {
    run_apart([this] {
      static size_t count = 0;
      // Each is the second of a new run, in a size that nothing else allocates.
      dgcx_add_root(dgcx_alloc(1700));
      auto* block = static_cast<char*>(dgcx_alloc(1700));
      weak_ = dgcx_weak_create(block);
      inverted_ = ~reinterpret_cast<uintptr_t>(block + ++count % 1000);
    });
  }

  Bait(const Bait&) = delete;
  Bait& operator=(const Bait&) = delete;

  // A survivor is kept for good, so that its address is not used again.
  ~Bait() {
    run_apart([this] { dgcx_add_root(dgcx_weak_get(weak_)); });
    dgcx_weak_destroy(weak_);
  }

  uintptr_t inverted() const { return inverted_; }

  bool is_alive() const {
    bool alive = false;
    run_apart([&] { alive = dgcx_weak_get(weak_) != nullptr; });
    return alive;
  }

 private:
  dgcx_weak* weak_ = nullptr;
  uintptr_t inverted_ = 0;
};

// A sanitizer stands between dgcx and libc, and an emulator hides what a thread is doing.
inline bool are_waits_regions() {
  Dl_info next{};
  dladdr(dlsym(RTLD_NEXT, "poll"), &next);
  long call = -1;
  std::ifstream("/proc/thread-self/syscall") >> call;
  return std::strstr(next.dli_fname, "libc.so") != nullptr && call == SYS_read;
}

#define NEED_REGIONS()      \
  if (!are_waits_regions()) \
  GTEST_SKIP() << "blocking regions are off under an emulator or sanitizer"

template <typename T>
void await(const std::atomic<T>& flag, T value) {
  while (flag != value) std::this_thread::yield();
}

}  // namespace dgcx
