#pragma once

#include <pthread.h>

#include "base/function_ref.h"
#include "base/futex.h"

namespace dgcx::thread {

// A helper thread that runs functions for others, one caller at a time. It is in no registry, so it
// also answers while the world is stopped.
class ErrandThread {
 public:
  // As start_helper().
  bool start(const char* name);

  // Returns once the thread has run it.
  void run(FunctionRef<void()> errand);

  // Lets the thread run this and end, without waiting. The next start() or join() waits.
  void finish_with(void (*last_errand)(void*), void* argument);
  void join();

  // In the child of a fork.
  void forget() { started_ = false; }

 private:
  enum State : uint32_t { kIdle, kAsked, kFinishing };

  void serve();

  Futex state_{kIdle};  // Sequentially consistent. A change publishes the errand, or its results.
  const FunctionRef<void()>* errand_ = nullptr;
  void (*last_errand_)(void*) = nullptr;
  void* last_argument_ = nullptr;
  pthread_t handle_{};
  bool started_ = false;
};

}  // namespace dgcx::thread
