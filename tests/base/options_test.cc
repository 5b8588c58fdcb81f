#include "base/options.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "base/text.h"

namespace dgcx {
namespace {

struct Parsed {
  Options options;
  std::vector<std::string> problems;
};

Parsed parse(std::string_view text) {
  Parsed parsed;
  parsed.options =
      parse_options(text, [&](const char* problem) { parsed.problems.emplace_back(problem); });
  return parsed;
}

TEST(Options, EveryDefaultInTheTableIsValid) {
  Options options;
  for (const OptionSpec& spec : option_table())
    EXPECT_TRUE(spec.assign(options, spec.default_value)) << spec.key;
  EXPECT_FALSE(parse("").options.use_stock);
  EXPECT_TRUE(parse("").options.children);
}

TEST(Options, AQuotedFileNameMayHoldSeparators) {
  const Parsed parsed = parse(R"(log="a, b=c;d's.log" profile = /tmp/my file , stats)");
  EXPECT_EQ(parsed.problems.size(), 0U);
  EXPECT_EQ(parsed.options.log, "a, b=c;d's.log");
  EXPECT_EQ(parsed.options.profile, "/tmp/my file");
  EXPECT_TRUE(parsed.options.stats);
}

TEST(Options, AFlagIsNoFileName) {
  EXPECT_EQ(parse("log=a,log=off").options.log, "");
  EXPECT_EQ(parse("log=1,log,log=").problems.size(), 3U);
}

TEST(Options, ReadsWhatPeopleType) {
  for (const char* text : {"stats=1,max_heap=512M", " Stats = ON , MAX-HEAP = 512 mb ,",
                           "stats=yes max_heap=0.5GiB", "stats;max_heap:512MiB\r\n",
                           "\"stats=1,max_heap='512m'\"", "max_heap = 512 M  stats = 1"}) {
    const Parsed parsed = parse(text);
    EXPECT_EQ(parsed.problems.size(), 0U) << text;
    EXPECT_TRUE(parsed.options.stats) << text;
    EXPECT_EQ(parsed.options.max_heap, size_t{512} << 20) << text;
  }
}

TEST(Options, TheLastSettingWins) { EXPECT_FALSE(parse("gc=stock,gc=dgcx").options.use_stock); }

TEST(Options, NamesABadKeyAndKeepsTheRest) {
  const Parsed parsed = parse("stat%s=1,gc=stock");
  ASSERT_EQ(parsed.problems.size(), 1U);
  EXPECT_TRUE(
      parsed.problems[0].starts_with("DGCX_OPTS: unknown key 'stat%s'; the keys are gc, stats"));
  EXPECT_TRUE(parsed.options.use_stock);
}

TEST(Options, NamesABadValueAndTheChoices) {
  EXPECT_EQ(parse("gc=fast").problems,
            std::vector<std::string>{"DGCX_OPTS: bad value 'fast' for gc; give dgcx or stock"});
  EXPECT_EQ(parse("max_heap").problems.size(), 1U);
  EXPECT_EQ(parse(std::string(100'000, 'x')).problems.size(), 1U);
}

TEST(Text, Durations) {
  using std::chrono::microseconds;
  EXPECT_EQ(parse_duration("2ms"), microseconds(2000));
  EXPECT_EQ(parse_duration("0.5 MS"), microseconds(500));
  EXPECT_EQ(parse_duration("300us"), microseconds(300));
  EXPECT_EQ(parse_duration("1s"), microseconds(1'000'000));
  EXPECT_EQ(parse_duration("0"), Duration{});
  for (const char* bad : {"", "ms", "2", "-1ms", "2 weeks", "99999999999999s"})
    EXPECT_EQ(parse_duration(bad), std::nullopt) << bad;
}

TEST(Text, Sizes) {
  EXPECT_EQ(parse_size("4096"), 4096U);
  EXPECT_EQ(parse_size("1.5k"), 1536U);
  EXPECT_EQ(parse_size("2 GiB"), size_t{2} << 30);
  for (const char* bad :
       {"", "M", "-1", "1X", "1.2.3", "1 M M", "99999999999999999999", "17000000T"}) {
    EXPECT_EQ(parse_size(bad), std::nullopt) << bad;
  }
}

}  // namespace
}  // namespace dgcx
