#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dgcx::cli {

// Indented, printable and in columns. `alignment` has 'l' or 'r' for each, or 'n' for names. Those
// are shortened until the table fits a terminal.
using Row = std::vector<std::string>;
std::string show_table(const std::vector<Row>& given, std::string_view alignment);

}  // namespace dgcx::cli
