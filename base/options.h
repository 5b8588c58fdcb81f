// dgcx's own settings. One table defines them for the parser, for --help and for the manual.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/clock.h"
#include "base/function_ref.h"

namespace dgcx {

inline constexpr char kOptionsVariable[] = "DGCX_OPTS";

// Set by `dgcx run` for a D program, and removed by the library: exit rather than run on stock.
inline constexpr char kRequiredVariable[] = "DGCX_REQUIRED";

// The exit status of a program that dgcx was asked to run and cannot serve.
inline constexpr int kRefusalStatus = 126;

enum class Mode : uint8_t { kStopTheWorld, kGenerational, kConcurrent, kAuto };

enum class Tracker : uint8_t { kAuto, kUserfaultfd, kFork };

const char* name_of(Mode mode);
const char* name_of(Tracker tracker);

// The defaults are in the table.
struct Options {
  bool use_stock = false;
  bool stats = false;
  bool children = false;
  Mode mode = Mode::kAuto;
  Duration max_pause{};
  Tracker tracker = Tracker::kAuto;
  bool precise = false;
  size_t min_growth = 0;
  size_t limit = 0;
  size_t max_heap = 0;
  bool scavenge = false;
  Duration idle{};
  bool status = false;
  std::string_view log;  // The names of files are parts of the text that was parsed.
  std::string_view profile;
  size_t sample = 0;
  bool snapshots = false;
  std::string_view exit_snapshot;
  size_t snapshot_at = 0;
  int stop_signal = 0;  // 0 leaves the choice to the stopper.
  bool wrap_waits = false;
  bool runtime_stopper = false;
  bool verify = false;
  bool checksum = false;
  size_t stress = 0;
  bool poison = false;

  // Whether the text has set this, whatever to.
  bool has(std::string_view key) const;
  uint64_t given_keys = 0;  // A bit for each row of the table.
};

struct OptionSpec {
  const char* key;
  const char* values;
  const char* default_value;
  const char* help;
  bool (*assign)(Options& options, std::string_view value);
};

std::span<const OptionSpec> option_table();

// On standard error.
void name_ineffective_settings(const Options& given);

// Those that `dgcx set` can change.
inline constexpr std::array<std::string_view, 7> kLiveKeys{
    "limit", "min_growth", "max_pause", "mode", "log", "profile", "sample"};

// Reads "key=value,key=value". A bad setting is reported and skipped, and the others apply.
Options parse_options(std::string_view text, FunctionRef<void(const char* problem)> report);

// The text of DGCX_OPTS. A set-user-ID program sees none.
std::string_view options_in_environment();

// This process's settings. The first call reads them, and names bad ones on standard error.
const Options& options();

}  // namespace dgcx
