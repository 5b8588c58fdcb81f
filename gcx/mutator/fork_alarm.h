#pragma once

#include "arch/linux/fork_detector.h"
#include "base/callback.h"

namespace dgcx::gcx {

// Goes off in the child of a fork that ran no handlers, where a thread of the collector's may have
// vanished with a lock. Whatever may take one checks it first.
class ForkAlarm {
 public:
  // False without memory. `recover` must call rearm().
  bool open(Callback recover) {
    recover_ = recover;
    return detector_.open();
  }

  void check() const {
    if (detector_.has_forked()) [[unlikely]]
      recover_();
  }

  void rearm() { detector_.rearm(); }

 private:
  arch::ForkDetector detector_;
  Callback recover_;
};

}  // namespace dgcx::gcx
