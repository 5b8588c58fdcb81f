// Runs GoogleTest and reports each case in TAP, for Automake's test driver.

#include <gtest/gtest.h>

#include <cstdio>

namespace {

class TapListener : public testing::EmptyTestEventListener {
  void OnTestEnd(const testing::TestInfo& test) override {
    const testing::TestResult& result = *test.result();
    std::printf("%s %d %s.%s%s\n", result.Failed() ? "not ok" : "ok", ++count_,
                test.test_suite_name(), test.name(), result.Skipped() ? " # SKIP" : "");
    std::fflush(stdout);
  }

  void OnTestProgramEnd(const testing::UnitTest& /*tests*/) override {
    std::printf("1..%d\n", count_);
  }

  int count_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  testing::UnitTest::GetInstance()->listeners().Append(new TapListener);
  return RUN_ALL_TESTS();
}
