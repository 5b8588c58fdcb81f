#pragma once

#include <cstddef>
#include <cstdint>

#include "base/function_ref.h"

namespace dgcx {

// The addresses from `begin` up to, but without, `end`.
struct Range {
  uintptr_t begin = 0;
  uintptr_t end = 0;

  size_t size() const { return end - begin; }
};

using RangeVisitor = FunctionRef<void(uintptr_t begin, uintptr_t end)>;

}  // namespace dgcx
