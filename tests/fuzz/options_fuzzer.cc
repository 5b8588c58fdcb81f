// Feeds any text to the parser of DGCX_OPTS.

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdint>
#include <string>
#include <vector>

#include "base/options.h"
#include "base/text.h"
#include "tests/fuzz/require.h"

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

// The text as the value of every key, which spares the fuzzer from spelling a key too.
void check_values(std::string_view text) {
  Options options;
  for (const OptionSpec& spec : option_table()) spec.assign(options, text);
  const int signal = options.stop_signal;
  require(signal == 0 || (signal >= SIGRTMIN + 2 && signal <= SIGRTMAX), "the signal is usable");
}

void check_settings(std::string_view text) {
  const Parsed parsed = parse(text);
  for (const std::string& problem : parsed.problems) {
    require(problem.starts_with(kOptionsVariable), "a complaint names the variable");
    require(problem.find('\n') == std::string::npos, "a complaint is one line");
  }

  // `dgcx run` and `dgcx diff` add their settings to the user's.
  const Parsed extended = parse(std::string(text) + ",gc=stock,children=0");
  require(extended.options.use_stock && !extended.options.children, "a later setting wins");
  require(extended.problems == parsed.problems &&
              extended.options.stop_signal == parsed.options.stop_signal &&
              extended.options.max_heap == parsed.options.max_heap &&
              extended.options.stats == parsed.options.stats,
          "a later setting leaves the others alone");
}

// Against floating point, which does not wrap around.
void check_size(std::string_view text) {
  const std::optional<size_t> size = parse_size(text);
  if (!size) return;
  const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::optional<size_t> unit = parse_size("1" + std::string(text.substr(digits)));
  require(unit.has_value(), "a unit does not depend on its number");
  const long double exact = std::stold(std::string(text.substr(0, digits))) * unit.value_or(0);
  require(std::abs(exact - *size) <= 1 + exact * 1e-15L, "a size is its number times its unit");
}

}  // namespace
}  // namespace dgcx

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  dgcx::check_values(text);
  dgcx::check_settings(text);
  dgcx::check_size(text);
  return 0;
}
