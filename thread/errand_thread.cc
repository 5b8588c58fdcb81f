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
  post([](void* borrowed) { (*static_cast<FunctionRef<void()>*>(borrowed))(); }, &errand);
  wait_until_idle();
}

void ErrandThread::join() {
  if (std::exchange(started_, false)) join_helper(handle_);
}

void ErrandThread::ask(State state, Errand* errand, void* argument) {
  wait_until_idle();
  errand_ = errand;
  argument_ = argument;
  state_ = state;
  futex_wake(state_);
}

void ErrandThread::wait_until_idle() const {
  while (state_ == kAsked) futex_wait(state_, kAsked);
}

void ErrandThread::serve() {
  for (;;) {
    while (state_ == kIdle) futex_wait(state_, kIdle);
    errand_(argument_);
    if (state_ == kAskedLast) return;
    state_ = kIdle;
    futex_wake(state_);
  }
}

}  // namespace dgcx::thread
