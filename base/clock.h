#pragma once

#include <chrono>
#include <ctime>

namespace dgcx {

using Duration = std::chrono::nanoseconds;

inline constexpr Duration kNever = Duration::max();

// Monotonic time. std::chrono's own clocks live in libstdc++, which the library does without.
inline Duration now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

inline double in_milliseconds(Duration duration) {
  return std::chrono::duration<double, std::milli>(duration).count();
}

}  // namespace dgcx
