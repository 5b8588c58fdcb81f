#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <sstream>

#include "tests/support/seed.h"

namespace dgcx {

// Tries the property on generated cases, and fails the test with a shrunken one. The seed is
// GoogleTest's, as in every other suite.
template <typename Property>
void check_property(int cases, Property property) {
  rc::detail::TestParams parameters;
  parameters.seed = seeded_random()();
  parameters.maxSuccess = cases;
  // The shorter overloads print a seed of RapidCheck's own, which is not the one in use.
  rc::detail::TestListenerAdapter quiet;
  const rc::detail::TestResult result = rc::detail::checkProperty(
      rc::detail::toProperty(property), rc::detail::TestMetadata(), parameters, quiet, {});
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << message.str();
}

// From `low` to `high` inclusive, even in the first cases, which RapidCheck would keep small.
inline rc::Gen<size_t> between(size_t low, size_t high) {
  return rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1));
}

// Up to `high`, and half of the time within one of a multiple of `unit`.
inline rc::Gen<size_t> often_near_multiple(size_t unit, size_t high) {
  const auto near = [=](size_t multiple, size_t step) {
    return std::clamp<size_t>(multiple * unit + step, 1, high + 1) - 1;
  };
  return rc::gen::oneOf(between(0, high),
                        rc::gen::apply(near, between(0, high / unit), between(0, 2)));
}

}  // namespace dgcx
