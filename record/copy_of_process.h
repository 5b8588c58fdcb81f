// A child that holds the process as it was at one instant, and works on that while the program
// runs.
#pragma once

#include <sys/types.h>

#include <optional>

#include "base/function_ref.h"

namespace dgcx::record {

// It runs no fork handler, raises no SIGCHLD, is not seen by wait(), and keeps only one descriptor.
// It dies with the thread that made it, and is the first to be killed when memory runs out.
class CopyOfProcess {
 public:
  // False if there can be none. work() returns 0 or an error number.
  bool start(int descriptor, FunctionRef<int()> work);
  // What that returned, or nothing if the child was killed.
  std::optional<int> wait() const;

 private:
  pid_t child_ = 0;
};

}  // namespace dgcx::record
