// Reading settings as people type them. Nothing here allocates.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "base/clock.h"

namespace dgcx {

// Removes the text up to the first of any `separators`, and that separator, and returns the text.
std::string_view take_until(std::string_view& text, std::string_view separators);

// Unless it is optimized, string_view's own starts_with() refers to libstdc++.
inline bool has_prefix(std::string_view text, std::string_view prefix) {
  return text.size() >= prefix.size() && std::string_view(text.data(), prefix.size()) == prefix;
}

// Whether the last part of a path starts so.
inline bool file_name_has_prefix(std::string_view path, std::string_view prefix) {
  path.remove_prefix(path.rfind('/') + 1);
  return has_prefix(path, prefix);
}

// Without surrounding white space and quotes.
std::string_view trim(std::string_view text);

// Equal but for letter case and the choice of '-' or '_'.
bool same_word(std::string_view a, std::string_view b);

std::optional<bool> parse_flag(std::string_view text);
std::optional<size_t> parse_count(std::string_view text);

// "4096", "512M", "1.5 gb", "2GiB". Every unit is a power of 1024.
std::optional<size_t> parse_size(std::string_view text);

// "2ms", "0.5 s", "500us". Only 0 needs no unit.
std::optional<Duration> parse_duration(std::string_view text);

}  // namespace dgcx
