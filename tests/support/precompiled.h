// What scripts/port has every file include, precompiled. Parsing these is most of a build's time.
#ifdef __cplusplus

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <optional>
#include <span>
#include <string_view>

// The library is built without exceptions, and the tests with.
#ifdef __cpp_exceptions
#include <gtest/gtest.h>

#include <functional>
#include <random>
#include <thread>
#endif

#endif
