#include "gcx/mutator/turns.h"

#include <gtest/gtest.h>

#include <thread>
#include <vector>

namespace dgcx::gcx {
namespace {

// Rule "one turn at a time".
TEST(Turns, ExcludeOneAnotherAndNest) {
  Turns turns;
  size_t count = 0;
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int i = 0; i < 5000; ++i) turns.during([&] { turns.during([&] { ++count; }); });
      });
    }
  }
  EXPECT_EQ(count, 20'000U);
}

TEST(Turns, EndWithAThrow) {
  Turns turns;
  EXPECT_THROW(turns.during([] { throw 1; }), int);
  EXPECT_FALSE(t_has_turn);
  std::thread([&] { turns.during([] { EXPECT_TRUE(t_has_turn); }); }).join();
}

TEST(Turns, AreNotHeldWhileAForeignLockIsAwaited) {
  Turns turns;
  const auto hold = [](Turns::Work work) {
    EXPECT_FALSE(t_has_turn);
    work();
  };
  int in_turn = 0;
  const auto count = [&] { in_turn += t_has_turn ? 1 : 0; };
  turns.during(hold, count, count);
  EXPECT_EQ(in_turn, 2);
  EXPECT_FALSE(t_has_turn);
}

}  // namespace
}  // namespace dgcx::gcx
