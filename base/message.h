#pragma once

#include <cstdarg>

namespace dgcx {

// Writes "dgcx: ", the text and a newline to standard error in one call. Takes no lock, raises no
// signal and calls no malloc, so it may run while the world is stopped.
[[gnu::format(printf, 1, 2), gnu::cold]] void message(const char* format, ...);

// As message(), then aborts.
[[noreturn, gnu::format(printf, 1, 2), gnu::cold]] void fatal(const char* format, ...);

// As strerror() in the C locale, without the lock that it takes.
const char* describe_error(int error);

}  // namespace dgcx

// An invariant that is checked in every build. Keep it off the hot paths.
#define DGCX_CHECK(condition)         \
  (__builtin_expect(!!(condition), 1) \
       ? void()                       \
       : ::dgcx::fatal("internal error at %s:%d: %s", __FILE__, __LINE__, #condition))
