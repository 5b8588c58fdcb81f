// This process's mappings, from /proc. Reading them takes about a millisecond for every 4,000, and
// no lock of libc's.
#pragma once

#include <optional>
#include <string_view>

#include "base/range.h"

namespace dgcx::arch {

struct Mapping {
  Range range;
  bool is_private;
  std::string_view name;  // Empty if it is anonymous.
};

// In address order, until visit() returns false. Returns whether it never did.
bool for_each_mapping(FunctionRef<bool(const Mapping&)> visit);

// The whole mappings that hold a range, unless any is shared or part of the range is in none.
std::optional<Range> private_mappings_around(Range range);

}  // namespace dgcx::arch
