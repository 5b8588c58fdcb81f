#include "cli/show/table.h"

#include <algorithm>

#include "cli/show/printable.h"

namespace dgcx::cli {
namespace {

size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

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

}  // namespace dgcx::cli
