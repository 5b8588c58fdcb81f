#pragma once

#include <cstdio>
#include <cstdlib>

namespace dgcx {

// libFuzzer saves the input when a promise is broken.
inline void require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

}  // namespace dgcx
