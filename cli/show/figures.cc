#include "cli/show/figures.h"

#include <array>
#include <cinttypes>
#include <cstdio>
#include <ctime>

namespace dgcx::cli {
namespace {

template <typename... Values>
std::string formatted(const char* format, Values... values) {
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), format, values...);
  return text.data();
}

// With three significant digits, in the largest unit that leaves at least 1.
std::string scaled(double value, double step, std::initializer_list<const char*> units) {
  const auto* unit = units.begin();
  for (; value >= step && unit + 1 != units.end(); ++unit) value /= step;
  const int decimals = unit == units.begin() || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return formatted("%.*f %s", decimals, value, *unit);
}

}  // namespace

std::string show_bytes(double bytes) {
  return scaled(bytes, 1024, {"B", "KiB", "MiB", "GiB", "TiB"});
}

std::string show_clock(uint64_t unix_ms) {
  const auto seconds = static_cast<time_t>(unix_ms / 1000);
  tm parts{};
  localtime_r(&seconds, &parts);
  return formatted("%d-%02d-%02d %02d:%02d:%02d.%03d", 1900 + parts.tm_year, parts.tm_mon + 1,
                   parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec,
                   static_cast<int>(unix_ms % 1000));
}

std::string show_time(double microseconds) { return scaled(microseconds, 1000, {"us", "ms", "s"}); }

std::string show_share(double part, double whole) {
  return formatted("%.1f%%", whole > 0 ? 100 * part / whole : 0.0);
}

std::string show_count(uint64_t count) {
  return count < 1000 ? std::to_string(count)
                      : show_count(count / 1000) + formatted(",%03" PRIu64, count % 1000);
}

std::string show_count(uint64_t count, std::string_view noun) {
  return show_count(count) + " " + std::string(noun) + (count == 1 ? "" : "s");
}

std::string show_rest(size_t count, size_t shown, std::string_view noun, std::string_view lead) {
  if (count <= shown) return "";
  return std::string(lead) + "and " + show_count(count - shown, "more " + std::string(noun)) + "\n";
}

std::string show_address(uint64_t address) { return formatted("0x%" PRIx64, address); }

}  // namespace dgcx::cli
