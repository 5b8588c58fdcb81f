#pragma once

#include <pthread.h>

#include "base/function_ref.h"
#include "base/futex.h"

namespace dgcx::thread {

// A helper thread that runs functions for others, in order, and for one caller at a time. It is in
// no registry, so it also answers while the world is stopped.
class ErrandThread {
 public:
  using Errand = void(void* argument);

  // As start_helper().
  bool start(const char* name);

  bool is_serving() const { return started_ && state_ != kAskedLast; }

  // Returns once the thread has run it.
  void run(FunctionRef<void()> errand);
  // These wait only for the errands before. After the second the thread ends.
  void post(Errand* errand, void* argument) { ask(kAsked, errand, argument); }
  void post_last(Errand* errand, void* argument) { ask(kAskedLast, errand, argument); }
  // After post_last().
  void join();

  // In the child of a fork.
  void forget() { started_ = false; }

 private:
  enum State : uint32_t { kIdle, kAsked, kAskedLast };

  void ask(State state, Errand* errand, void* argument);
  void wait_until_idle() const;
  void serve();

  Futex state_{kIdle};  // Sequentially consistent. A change publishes the errand, or its results.
  Errand* errand_ = nullptr;
  void* argument_ = nullptr;
  pthread_t handle_{};
  bool started_ = false;
};

}  // namespace dgcx::thread
