#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include "base/lines.h"

namespace dgcx {
namespace {

using Strings = std::vector<std::string>;

class Lines : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(root_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(root_); }

  Strings lines_of(const std::string& text, const std::string& subfolder = "") {
    std::filesystem::create_directories(root_ + subfolder);
    std::ofstream(root_ + subfolder + "/file") << text;
    Strings lines;
    for_each_line(root_ + subfolder, "file",
                  [&](std::string_view line) { lines.emplace_back(line); });
    return lines;
  }

  std::string root_ = testing::TempDir() + "dgcx-lines-XXXXXX";
};

TEST_F(Lines, TheLastNeedsNoNewline) {
  EXPECT_EQ(lines_of(""), Strings{});
  EXPECT_EQ(lines_of("a\n\nb\n"), (Strings{"a", "", "b"}));
  EXPECT_EQ(lines_of("a\nb"), (Strings{"a", "b"}));
}

TEST_F(Lines, HaveAnyLength) {
  Strings lines;
  std::string text;
  for (size_t length = 0; length < 100'000; length += 1 + length / 50) {
    lines.push_back(std::to_string(length) + std::string(length, 'x'));
    text += lines.back() + '\n';
    if (length < 400) {
      ASSERT_EQ(lines_of(lines.back()), Strings{lines.back()});
    }
  }
  EXPECT_EQ(lines_of(text), lines);
}

TEST_F(Lines, APathHasAnyLength) {
  for (size_t length = 1; length < 250; ++length)
    ASSERT_EQ(lines_of("a", "/" + std::string(length, 'x')), Strings{"a"}) << length;
}

TEST_F(Lines, WhatCannotBeReadHasNoneAndLeavesErrno) {
  errno = EDOM;
  for (const char* file : {"missing", "."})
    for_each_line(root_, file, [](std::string_view line) { ADD_FAILURE() << line; });
  EXPECT_EQ(errno, EDOM);
}

}  // namespace
}  // namespace dgcx
