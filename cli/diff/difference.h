#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cli/diff/recording.h"

namespace dgcx::cli {

// What one stream holds at the place where two differ.
struct Excerpt {
  std::optional<uint8_t> byte;  // None where the stream has ended.
  std::string text;             // The nearby part of the line.
};

struct Difference {
  size_t offset = 0;  // From 0.
  size_t line = 1;
  size_t column = 1;  // In bytes.
  Excerpt expected;
  Excerpt actual;
};

std::optional<Difference> first_difference(const Recording& expected, const Recording& actual);

}  // namespace dgcx::cli
