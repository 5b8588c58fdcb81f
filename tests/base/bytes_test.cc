#include "base/bytes.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

namespace dgcx {
namespace {

constexpr size_t kLongest = 100;
constexpr size_t kMargin = 40;
constexpr std::byte kUntouched{0xff};

TEST(Bytes, EverySizeIsCopiedAndZeroedExactly) {
  for (size_t size = 0; size <= kLongest; ++size) {
    std::vector<std::byte> from(size);  // Null if empty.
    for (size_t i = 0; i < size; ++i) from[i] = static_cast<std::byte>(i + 1);
    std::vector expected(size + 2 * kMargin, kUntouched);
    std::vector to = expected;

    std::ranges::copy(from, expected.begin() + kMargin);
    copy_bytes(&to[kMargin], from.data(), size);
    ASSERT_EQ(to, expected) << size;

    std::fill_n(&expected[kMargin], size, std::byte{0});
    zero_bytes(&to[kMargin], size);
    ASSERT_EQ(to, expected) << size;
  }
}

}  // namespace
}  // namespace dgcx
