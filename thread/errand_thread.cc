#include "thread/errand_thread.h"

#include <utility>

#include "thread/helper.h"

namespace dgcx::thread {

bool ErrandThread::start(const char* name) {
  join();
  const auto body = [](void* self) -> void* {
    static_cast<ErrandThread*>(self)->serve();
    return nullptr;
  };
  state_ = kIdle;
  started_ = start_helper(handle_, name, body, this);
  return started_;
}

void ErrandThread::run(FunctionRef<void()> errand) {
  errand_ = &errand;
  state_ = kAsked;
  futex_wake(state_);
  while (state_ == kAsked) futex_wait(state_, kAsked);
}

void ErrandThread::finish_with(void (*last_errand)(void*), void* argument) {
  last_errand_ = last_errand;
  last_argument_ = argument;
  state_ = kFinishing;
  futex_wake(state_);
}

void ErrandThread::join() {
  if (std::exchange(started_, false)) pthread_join(handle_, nullptr);
}

void ErrandThread::serve() {
  for (;;) {
    while (state_ == kIdle) futex_wait(state_, kIdle);
    if (state_ == kFinishing) return last_errand_(last_argument_);
    (*errand_)();
    state_ = kIdle;
    futex_wake(state_);
  }
}

}  // namespace dgcx::thread
