#include "base/options.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "base/message.h"
#include "base/text.h"
#include "config.h"

namespace dgcx {
namespace {

template <auto kMember, auto kParse>
bool assign(Options& options, std::string_view text) {
  const auto value = kParse(text);
  if (value) options.*kMember = *value;
  return value.has_value();
}

std::optional<bool> parse_is_stock(std::string_view text) {
  if (same_word(text, "stock")) return true;
  if (same_word(text, "dgcx")) return false;
  return {};
}

std::optional<bool> parse_is_runtime(std::string_view text) {
  if (same_word(text, "runtime")) return true;
  if (same_word(text, "dgcx")) return false;
  return {};
}

constexpr std::array kModeNames{"stw", "generational", "concurrent", "auto"};
constexpr std::array kTrackerNames{"auto", "userfaultfd", "fork"};

template <typename Enum, const auto& kNames>
std::optional<Enum> parse_name(std::string_view text) {
  const auto* name = std::ranges::find_if(kNames, [&](auto n) { return same_word(text, n); });
  if (name == kNames.end()) return {};
  return static_cast<Enum>(name - kNames.begin());
}

// "auto", "45", "RTMIN+3" or "SIGRTMAX-2".
std::optional<int> parse_signal(std::string_view text) {
  if (same_word(text, "auto")) return 0;
  std::optional<size_t> number = parse_count(text);
  const bool counts_down = text.find('-') != std::string_view::npos;
  const std::string_view name = trim(take_until(text, "+-"));
  const std::optional<size_t> offset = text.empty() ? 0 : parse_count(trim(text));
  if (offset && !counts_down && (same_word(name, "rtmin") || same_word(name, "sigrtmin")))
    number = SIGRTMIN + *offset;
  if (offset && (counts_down || *offset == 0) &&
      (same_word(name, "rtmax") || same_word(name, "sigrtmax")))
    number = SIGRTMAX - *offset;
  // Newer runtimes keep the first two for a program's own calls to thread_suspendAll().
  if (!number || *number < static_cast<size_t>(SIGRTMIN) + 2 ||
      *number > static_cast<size_t>(SIGRTMAX))
    return {};
  return static_cast<int>(*number);
}

// "log=0" is meant to switch the log off.
std::optional<std::string_view> parse_file(std::string_view text) {
  if (text.empty() || parse_flag(text) == true) return {};
  return same_word(text, "none") || parse_flag(text) ? "" : text;
}

constexpr char kFile[] = "a file's name, or none";
constexpr char kFlag[] = "0 or 1";
constexpr char kSize[] = "a size such as 512M or 2GiB";

constexpr OptionSpec kTable[] = {
    {"gc", "dgcx or stock", "dgcx",
     "The collector to use. stock switches dgcx off, in a linked program too.",
     assign<&Options::use_stock, parse_is_stock>},
    {"stats", kFlag, "0", "Print a summary to standard error at exit.",
     assign<&Options::stats, parse_flag>},
    {"children", kFlag, "1", "Let child processes inherit a preloaded dgcx.",
     assign<&Options::children, parse_flag>},
    {"mode", "stw, generational, concurrent or auto", DGCX_DEFAULT_MODE,
     "How to collect. auto starts as stw, and moves up before pauses get long.",
     assign<&Options::mode, parse_name<Mode, kModeNames>>},
    {"max_pause", "a time such as 2ms or 500us", "0",
     "A goal for the length of each pause, for which speed is given up. 0 is none.",
     assign<&Options::max_pause, parse_duration>},
    {"tracker", "auto, userfaultfd or fork", "auto",
     "How writes are tracked. auto is the first of the two that the system allows.",
     assign<&Options::tracker, parse_name<Tracker, kTrackerNames>>},
    {"precise", kFlag, "0",
     "Scan blocks by their types, as gcopt=gc:precise does. No integer may then hide a pointer.",
     assign<&Options::precise, parse_flag>},
    {"min_growth", kSize, "2M", "The least that is allocated between two automatic collections.",
     assign<&Options::min_growth, parse_size>},
    {"limit", kSize, "0",
     "A soft limit on resident memory. 0 is nine tenths of the cgroup's, if any.",
     assign<&Options::limit, parse_size>},
    {"max_heap", kSize, "0",
     "A hard limit, past which allocation fails. 0 is four times the machine's memory, and at "
     "least 16G. The most is 1T.",
     assign<&Options::max_heap, parse_size>},
    {"scavenge", kFlag, "1", "Return free pages to the system once they have gone unused a while.",
     assign<&Options::scavenge, parse_flag>},
    {"idle", "a time such as 5s", "0",
     "Collect once, and return the memory, after this long with next to no allocation. 0 is never.",
     assign<&Options::idle, parse_duration>},
    {"status", kFlag, "1", "Keep the shared page through which dgcx status and dgcx set work.",
     assign<&Options::status, parse_flag>},
    {"log", kFile, "none", "Write a line for each collection, for dgcx report.",
     assign<&Options::log, parse_file>},
    {"profile", kFile, "none", "Write sampled allocations, for dgcx profile --read.",
     assign<&Options::profile, parse_file>},
    {"sample", kSize, "0",
     "The mean distance between a profile's samples. 0 adapts it to the program.",
     assign<&Options::sample, parse_size>},
    {"snapshots", kFlag, "0", "Record each block's type, and let dgcx heap ask for snapshots.",
     assign<&Options::snapshots, parse_flag>},
    {"exit_snapshot", kFile, "none", "Record each block's type, and write a snapshot at exit.",
     assign<&Options::exit_snapshot, parse_file>},
    {"snapshot_at", kSize, "0",
     "Write that snapshot as soon as a full collection finds this much live. 0 waits for the exit.",
     assign<&Options::snapshot_at, parse_size>},
    {"signal", "auto, or RTMIN+2 to RTMAX", "auto",
     "The signal that stops threads. auto is the first unused one from RTMIN+9.",
     assign<&Options::stop_signal, parse_signal>},
    {"wrap_waits", kFlag, "1", "Leave threads that wait in libc undisturbed by collections.",
     assign<&Options::wrap_waits, parse_flag>},
    {"stopper", "dgcx or runtime", "dgcx", "Who stops a D program's threads.",
     assign<&Options::runtime_stopper, parse_is_runtime>},
    {"verify", kFlag, "0", "Repeat every mark with a second marker, and check the heap's tables.",
     assign<&Options::verify, parse_flag>},
    {"checksum", kFlag, "0", "Check that every page which changed was reported as written.",
     assign<&Options::checksum, parse_flag>},
    {"stress", "a whole number", "0", "Collect every so many allocations. 0 is off.",
     assign<&Options::stress, parse_count>},
    {"poison", kFlag, "0", "Fill reclaimed memory with the byte 0xdb.",
     assign<&Options::poison, parse_flag>},
};

// A line of complaint that quotes the user's text, cut to fit.
class Problem {
 public:
  Problem& operator<<(std::string_view text) {
    constexpr size_t kLongestPiece = 64;
    const size_t count = std::min({text.size(), kLongestPiece, sizeof text_ - 1 - length_});
    std::copy_n(text.data(), count, text_ + length_);
    length_ += count;
    return *this;
  }

  const char* text() const { return text_; }

 private:
  char text_[400] = {};
  size_t length_ = 0;
};

void apply_setting(Options& options, std::string_view setting,
                   FunctionRef<void(const char*)> report) {
  const bool has_value = setting.find_first_of("=:") != std::string_view::npos;
  const std::string_view key = trim(take_until(setting, "=:"));
  const auto* spec =
      std::ranges::find_if(kTable, [&](const auto& s) { return same_word(s.key, key); });
  Problem problem;
  problem << kOptionsVariable << ": ";
  if (spec == std::end(kTable)) {
    problem << "unknown key '" << key << "'; the keys are ";
    for (const OptionSpec& known : kTable) problem << (&known == kTable ? "" : ", ") << known.key;
    return report(problem.text());
  }
  const std::string_view value = !has_value && spec->values == kFlag ? "1" : trim(setting);
  if (spec->assign(options, value)) {
    options.given_keys |= uint64_t{1} << (spec - kTable);
    return;
  }
  problem << "bad value '" << value << "' for " << spec->key << "; give " << spec->values;
  report(problem.text());
}

// Just past the closing mark, if a quotation starts at `from` or after white space.
size_t end_of_quotation(std::string_view text, size_t from) {
  const size_t open = text.find_first_not_of(" \t", from);
  if (open == std::string_view::npos || (text[open] != '"' && text[open] != '\''))
    return std::string_view::npos;
  const size_t close = text.find(text[open], open + 1);
  return close == std::string_view::npos ? close : close + 1;
}

// A setting ends after a quoted value, at a comma, or at the white space before the next "key=".
std::string_view take_setting(std::string_view& text) {
  constexpr auto kNone = std::string_view::npos;
  size_t end = std::min(text.find_first_of(",;\n"), text.size());
  const size_t first = text.find_first_of("=:");
  const size_t second = first < end ? text.find_first_of("=:", first + 1) : kNone;
  if (const size_t closed = first < end ? end_of_quotation(text, first + 1) : kNone;
      closed != kNone) {
    end = closed;
  } else if (second < end) {
    const size_t gap = text.find_last_of(" \t", text.find_last_not_of(" \t", second - 1));
    if (gap != kNone && gap > first) end = gap;
  }
  const std::string_view setting(text.data(), end);
  text.remove_prefix(end);
  if (text.find_first_of(",;\n") == 0) text.remove_prefix(1);
  return trim(setting);
}

}  // namespace

void name_ineffective_settings(const Options& given) {
  for (const OptionSpec& spec : kTable) {
    const std::string_view key = spec.key;
    if (given.use_stock && given.has(key) && key != "gc" && key != "children")
      message("%s: %s has no effect under gc=stock", kOptionsVariable, spec.key);
  }
  if (!given.use_stock && given.snapshot_at != 0 && given.exit_snapshot.empty())
    message("%s: snapshot_at has no effect without exit_snapshot=FILE", kOptionsVariable);
}

const char* name_of(Mode mode) { return kModeNames[static_cast<size_t>(mode)]; }

const char* name_of(Tracker tracker) { return kTrackerNames[static_cast<size_t>(tracker)]; }

bool Options::has(std::string_view key) const {
  const auto* spec = std::ranges::find_if(kTable, [&](const auto& row) { return row.key == key; });
  DGCX_CHECK(spec != std::end(kTable));
  return (given_keys >> (spec - kTable) & 1) != 0;
}

std::span<const OptionSpec> option_table() { return kTable; }

Options parse_options(std::string_view text, FunctionRef<void(const char*)> report) {
  Options options;
  for (const OptionSpec& spec : kTable) spec.assign(options, spec.default_value);
  while (!text.empty()) {
    const std::string_view setting = take_setting(text);
    if (!setting.empty()) apply_setting(options, setting, report);
  }
  return options;
}

std::string_view options_in_environment() {
  const char* text = secure_getenv(kOptionsVariable);
  return text == nullptr ? "" : text;
}

const Options& options() {
  static constinit Options loaded;
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    loaded = parse_options(options_in_environment(),
                           [](const char* problem) { message("%s (ignored)", problem); });
    name_ineffective_settings(loaded);
  });
  return loaded;
}

}  // namespace dgcx
