#include "arch/cpu/registers.h"

#include <gtest/gtest.h>

#include <cstring>

#include "tests/support/register_holders.h"

namespace dgcx::arch {
namespace {

Registers g_captured;

// It saves nothing in a frame of its own, so a register that capture() leaves out is missed.
// NOLINTNEXTLINE(clang-diagnostic-unknown-attributes): only GCC keeps a frame there.
[[gnu::optimize("omit-frame-pointer")]] void capture_only() { capture(g_captured); }

TEST(Registers, EachOneThatACallPreservesIsCaptured) {
  if (calling_holders().empty()) GTEST_SKIP();
  uintptr_t value = 0x1234'5678'9ab0;
  for (const CallingHolder& holder : calling_holders()) {
    const uintptr_t inverted = ~++value;
    holder.hold(inverted, capture_only);
    EXPECT_NE(memmem(&g_captured, sizeof g_captured, &value, sizeof value), nullptr) << holder.name;
  }
}

TEST(Registers, TheStackPointerIsBelowTheFrame) {
  Registers registers;
  capture(registers);
  EXPECT_LE(stack_pointer(), reinterpret_cast<uintptr_t>(&registers));
}

}  // namespace
}  // namespace dgcx::arch
