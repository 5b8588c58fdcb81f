#pragma once

#include "base/function_ref.h"
#include "thread/service.h"

namespace dgcx::thread {

// A service of one thread, which runs functions for others, in order and for one caller at a time.
// It is in no registry, so it also answers while the world is stopped.
class ErrandThread {
 public:
  // It does its chores after each errand. They must return soon once is_wanted().
  explicit constexpr ErrandThread(const char* name, Callback chores = {})
      : service_(name, bell_, Callback::to<&ErrandThread::serve>(*this)), chores_(chores) {}

  // Returns once the thread has run it.
  void run(FunctionRef<void()> errand);
  // Waits only for the errands before. This one is run even if the thread is then asked to end.
  void post(Callback errand);

  // For the chores. The second sleeps, and returns whether they may go on.
  bool is_wanted() const { return has_errand_ || service_.is_ending(); }
  bool rest(Duration time);

  Service& service() { return service_; }
  // In the child of a fork.
  void forget();

 private:
  void wait_until_idle();
  void serve();

  Bell bell_;
  Service service_;
  Callback chores_;
  Callback errand_{};
  // Sequentially consistent, as the bell is. A change publishes the errand, or its results.
  std::atomic<bool> has_errand_{false};
};

}  // namespace dgcx::thread
