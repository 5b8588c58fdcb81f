// scripts/lint includes this before each test. GoogleTest goes on after a failed check, so each
// one doubles the paths that the static analyzer must follow, and it gives up long before a test's
// end. Here a failure ends its path.
#pragma once

#include <gtest/gtest.h>

[[noreturn]] testing::internal::AssertHelper& end_of_path();

#undef GTEST_NONFATAL_FAILURE_
#undef GTEST_FATAL_FAILURE_
#define GTEST_NONFATAL_FAILURE_(message) end_of_path() = testing::Message() << (message)
#define GTEST_FATAL_FAILURE_(message) return GTEST_NONFATAL_FAILURE_(message)
