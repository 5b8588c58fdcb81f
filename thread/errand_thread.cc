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

void ErrandThread::forget() {
  service_.forget();
  has_errand_ = false;
}

void ErrandThread::wait_until_idle() {
  bell_.wait_until([this] { return !has_errand_; });
}

void ErrandThread::serve() {
  for (;;) {
    bell_.wait_until([this] { return has_errand_ || service_.is_ending(); });
    if (!has_errand_) return;
    errand_();
    has_errand_ = false;
    bell_.ring();
  }
}

}  // namespace dgcx::thread
