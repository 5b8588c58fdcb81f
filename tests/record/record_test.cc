#include <gtest/gtest.h>

#include "base/random.h"
#include "record/record_buffer.h"
#include "record/strides.h"

namespace dgcx::record {
namespace {

using namespace std::chrono_literals;

std::string as_json(std::string_view text) {
  RecordBuffer buffer;
  std::string json(buffer.put("[").add(nullptr, text).bytes().substr(1));
  buffer.release();
  return json;
}

TEST(RecordBuffer, KeepsTextAsText) {
  EXPECT_EQ(as_json("a\"b\\c\n"), R"("a\"b\\c\u000a")");
  EXPECT_EQ(as_json("é€😀"), "\"é€😀\"");
}

TEST(RecordBuffer, ReplacesWhatIsNotUtf8) {
  EXPECT_EQ(as_json("\xff"), R"("\ufffd")");
  EXPECT_EQ(as_json("\xc3"), R"("\ufffd")");
  EXPECT_EQ(as_json("\xc0\x80"), R"("\ufffd\ufffd")") << "overlong";
  EXPECT_EQ(as_json("\xed\xa0\x80"), R"("\ufffd\ufffd\ufffd")") << "a surrogate";
  EXPECT_EQ(as_json("\xf4\x90\x80\x80"), R"("\ufffd\ufffd\ufffd\ufffd")") << "too high";
}

// Ten simulated seconds of a candidate every 20 microseconds, of which one in a thousand is a leak.
TEST(Strides, KeepTheCostLowAndTheRareKindSeen) {
  constexpr Duration kCost = 30us;
  constexpr int kCandidates = 500'000;
  Strides strides;
  Random random(1);
  Duration last_end{};
  Duration time{};
  std::array<size_t, 2> samples{};
  std::array<double, 2> estimates{};
  for (int i = 0; i < kCandidates; ++i, time += 20us) {
    const size_t kind = i % 1000 == 0 ? 1 : 0;
    const size_t stride = strides.next(0x1000 * kind, 64);
    if (!random.one_in(stride)) continue;
    ++samples[kind];
    estimates[kind] += stride;
    strides.adapt(time - std::exchange(last_end, time + kCost), kCost);
    time += kCost;
  }
  EXPECT_NEAR(100.0 * (samples[0] + samples[1]) * kCost / time, 2, 1) << "percent of the time";
  EXPECT_GT(samples[1], samples[0] / 100);
  EXPECT_NEAR(estimates[0] / kCandidates, 1, 0.05);
  EXPECT_NEAR(estimates[1] * 1000 / kCandidates, 1, 0.25);
}

TEST(Strides, NeverSkipAHugeBlock) {
  Strides strides;
  for (int i = 0; i < 1000; ++i) strides.adapt(0us, 30us);
  EXPECT_GT(strides.next(0, 64), 1U);
  EXPECT_EQ(strides.next(0, 64 * kMiB), 1U);
}

}  // namespace
}  // namespace dgcx::record
