#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dgcx::cli {

// Indented, printable and in columns. `alignment` has 'l' or 'r' for each.
using Row = std::vector<std::string>;
std::string show_table(const std::vector<Row>& rows, std::string_view alignment);

}  // namespace dgcx::cli
