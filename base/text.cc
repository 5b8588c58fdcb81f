#include "base/text.h"

#include <algorithm>
#include <charconv>
#include <cstdint>

namespace dgcx {
namespace {

// Not tolower(), which follows the program's locale.
char fold(char c) {
  if (c == '-') return '_';
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

bool is_any_of(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::ranges::any_of(choices, [&](auto choice) { return same_word(word, choice); });
}

std::string_view take_front(std::string_view& text, size_t length) {
  const std::string_view front(text.data(), std::min(length, text.size()));
  text.remove_prefix(front.size());
  return front;
}

std::optional<size_t> bytes_in_unit(std::string_view unit) {
  if (is_any_of(unit, {"", "b"})) return 1;
  const size_t power = std::string_view("kmgt").find(fold(take_front(unit, 1)[0]));
  if (power == std::string_view::npos || !is_any_of(unit, {"", "b", "i", "ib"})) return {};
  return size_t{1} << 10 * (power + 1);
}

std::optional<size_t> nanoseconds_in_unit(std::string_view unit) {
  if (is_any_of(unit, {"us", "µs", "μs", "usec", "usecs"})) return 1000;
  if (is_any_of(unit, {"ms", "msec", "msecs"})) return 1000'000;
  if (is_any_of(unit, {"s", "sec", "secs", "second", "seconds"})) return 1000'000'000;
  return {};
}

// A decimal number and a unit, as a whole number of the smallest unit.
std::optional<size_t> parse_quantity(std::string_view text,
                                     std::optional<size_t> (*worth_of)(std::string_view unit)) {
  constexpr size_t kMaxDecimals = 6;
  std::string_view decimals = take_front(text, text.find_first_not_of("0123456789."));
  const auto whole = parse_count(take_until(decimals, "."));
  const auto fraction = decimals.empty() ? 0 : parse_count(decimals);
  const auto unit = worth_of(trim(text));
  if (!whole || !fraction || !unit || decimals.size() > kMaxDecimals) return {};
  if (*whole >= SIZE_MAX / *unit) return {};
  size_t part = *fraction * *unit;
  for (size_t i = 0; i < decimals.size(); ++i) part /= 10;
  return *whole * *unit + part;
}

}  // namespace

std::string_view take_until(std::string_view& text, std::string_view separators) {
  const std::string_view front = take_front(text, text.find_first_of(separators));
  take_front(text, 1);
  return front;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kPadding = " \t\r\n\"'";
  take_front(text, text.find_first_not_of(kPadding));
  return take_front(text, text.find_last_not_of(kPadding) + 1);
}

bool same_word(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, fold, fold);
}

std::optional<bool> parse_flag(std::string_view text) {
  if (is_any_of(text, {"1", "on", "yes", "y", "true"})) return true;
  if (is_any_of(text, {"0", "off", "no", "n", "false"})) return false;
  return {};
}

std::optional<size_t> parse_count(std::string_view text) {
  size_t count = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, count);
  if (error != std::errc() || stop != end) return {};
  return count;
}

std::optional<size_t> parse_size(std::string_view text) {
  return parse_quantity(text, bytes_in_unit);
}

std::optional<Duration> parse_duration(std::string_view text) {
  constexpr size_t kLongest = INT64_MAX / 1024;  // Months, and safe to compute with.
  const auto count = text == "0" ? 0 : parse_quantity(text, nanoseconds_in_unit);
  if (!count || *count > kLongest) return {};
  return Duration(*count);
}

}  // namespace dgcx
