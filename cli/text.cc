#include "cli/text.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>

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

size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

std::string show_bytes(double bytes) {
  return scaled(bytes, 1024, {"B", "KiB", "MiB", "GiB", "TiB"});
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

std::string show_address(uint64_t address) { return formatted("0x%" PRIx64, address); }

std::string printable(std::string_view text) {
  std::string shown;
  for (size_t i = 0; i < text.size(); ++i) {
    // The second set of controls is U+0080 to U+009F.
    const bool is_upper_control =
        text[i] == '\xc2' && i + 1 < text.size() && (text[i + 1] & 0xe0) == 0x80;
    const auto byte = static_cast<uint8_t>(text[is_upper_control ? ++i : i]);
    shown += is_upper_control || byte < ' ' || byte == 0x7f ? formatted("\\x%02x", byte)
                                                            : std::string(1, text[i]);
  }
  return shown;
}

std::string show_table(const std::vector<Row>& rows, std::string_view alignment) {
  constexpr size_t kWidestColumn = 44;  // One long name must not push every row off the screen.
  std::vector<size_t> widths(alignment.size());
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      const size_t width = width_of(printable(row[i]));
      if (width <= kWidestColumn) widths[i] = std::max(widths[i], width);
    }
  }
  std::string text;
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string cell = printable(row[i]);
      const std::string padding(widths[i] - std::min(widths[i], width_of(cell)), ' ');
      text.append("  ").append(alignment[i] == 'r' ? padding + cell : cell + padding);
    }
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

Progress::Progress(std::string label, uint64_t total) : label_(std::move(label)), total_(total) {
  constexpr uint64_t kLeastTotal = 500'000;
  next_ = total >= kLeastTotal && isatty(STDERR_FILENO) != 0 ? 0 : UINT64_MAX;
}

Progress::~Progress() {
  if (is_shown_) std::fputs("\r\033[K", stderr);
}

void Progress::show(uint64_t done) {
  std::fprintf(stderr, "\r%s: %" PRIu64 "%%", label_.c_str(),
               std::min(done, total_) * 100 / total_);
  next_ = done + total_ / 100;
  is_shown_ = true;
}

}  // namespace dgcx::cli
