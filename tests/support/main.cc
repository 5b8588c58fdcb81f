// Runs GoogleTest and reports each case in TAP, for Automake's test driver.

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdio>

namespace {

constexpr unsigned kSecondsForATest = 300;

class TapListener : public testing::EmptyTestEventListener {
  // A test that hangs ends the run with SIGALRM.
  void OnTestStart(const testing::TestInfo& /*test*/) override { alarm(kSecondsForATest); }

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
