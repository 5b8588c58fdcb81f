#include "cli/show/table.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.h"
#include "cli/show/printable.h"

namespace dgcx::cli {
namespace {

size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

// SIZE_MAX unless the output is for a terminal.
size_t terminal_width() {
  winsize size{};
  const char* columns = std::getenv("COLUMNS");
  if (const size_t asked = parse_count(columns == nullptr ? "" : columns).value_or(0)) return asked;
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col != 0 ? size.ws_col : SIZE_MAX;
}

// Leaves out the arguments of templates that lie this deep, or deeper.
std::string without_arguments_from(std::string_view name, int depth) {
  std::string kept;
  std::vector<bool> open;  // Whether each parenthesis is a template's.
  for (size_t i = 0; i < name.size(); ++i) {
    if (name[i] == ')' && !open.empty()) open.pop_back();
    const bool is_shown = std::ranges::count(open, true) < depth;
    if (is_shown) kept += name[i];
    if (name[i] == '(') open.push_back(i != 0 && name[i - 1] == '!');
    if (is_shown && std::ranges::count(open, true) >= depth) kept += "…";
  }
  return kept;
}

std::string shortened(std::string name, size_t width) {
  constexpr int kDeepest = 4;
  for (int depth = kDeepest; depth != 0 && width_of(name) > width; --depth)
    name = without_arguments_from(name, depth);
  if (width_of(name) <= width) return name;
  const auto place_of = [&](size_t character) {
    size_t place = 0;
    while (width_of(std::string_view(name).substr(0, place + 1)) <= character) ++place;
    return place;
  };
  return name.substr(0, place_of(width / 3)) + "…" +
         name.substr(place_of(width_of(name) - (width - width / 3 - 1)));
}

std::vector<Row> fitted(std::vector<Row> rows, std::string_view alignment) {
  constexpr size_t kNarrowest = 12;
  std::vector<size_t> widths(alignment.size());
  for (Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], width_of(row[i] = printable(row[i])));
  }
  size_t total = 0;
  for (const size_t width : widths) total += 2 + width;
  for (const size_t most = terminal_width(); total > most; --total) {
    size_t widest = 0;
    const auto spare = [&](size_t i) {
      return alignment[i] == 'n' && widths[i] > kNarrowest ? widths[i] : 0;
    };
    for (size_t i = 0; i < widths.size(); ++i) widest = spare(i) > spare(widest) ? i : widest;
    if (spare(widest) == 0) break;
    --widths[widest];
  }
  for (Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) row[i] = shortened(row[i], widths[i]);
  }
  return rows;
}

}  // namespace

std::string show_table(const std::vector<Row>& given, std::string_view alignment) {
  const std::vector<Row> rows = fitted(given, alignment);
  constexpr size_t kWidestColumn = 44;  // One long name must not push every row off the screen.
  std::vector<size_t> widths(alignment.size());
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      const size_t width = width_of(row[i]);
      if (width <= kWidestColumn) widths[i] = std::max(widths[i], width);
    }
  }
  std::string text;
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string& cell = row[i];
      const std::string padding(widths[i] - std::min(widths[i], width_of(cell)), ' ');
      text.append("  ").append(alignment[i] == 'r' ? padding + cell : cell + padding);
    }
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

}  // namespace dgcx::cli
