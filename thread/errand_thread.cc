#include "thread/errand_thread.h"

namespace dgcx::thread {

void ErrandThread::run(FunctionRef<void()> errand) {
  post(Callback::to<&FunctionRef<void()>::operator()>(errand));
  wait_until_idle();
}

void ErrandThread::post(Callback errand) {
  wait_until_idle();
  errand_ = errand;
  has_errand_ = true;
  bell_.ring();
}

bool ErrandThread::rest(Duration time) {
  bell_.wait_until([this] { return is_wanted(); }, now() + time);
  return !is_wanted();
}

void ErrandThread::forget() {
  service_.forget();
  has_errand_ = false;
}

void ErrandThread::wait_until_idle() {
  bell_.wait_until([this] { return !has_errand_; });
}

void ErrandThread::serve() {
  for (;;) {
    bell_.wait_until([this] { return is_wanted(); });
    if (!has_errand_) return;
    errand_();
    has_errand_ = false;
    bell_.ring();
    if (chores_.function != nullptr) chores_();
  }
}

}  // namespace dgcx::thread
