#include "cli/doctor/doctor.h"

#include <algorithm>
#include <iostream>

#include "cli/doctor/finding.h"
#include "cli/show/table.h"
#include "config.h"

namespace dgcx::cli {

int doctor(const std::optional<std::string>& program) {
  std::vector<Finding> findings = program ? examine_program(*program) : std::vector<Finding>();
  std::ranges::move(examine_system(), std::back_inserter(findings));
  std::vector<Row> rows;
  for (const Finding& finding : findings) {
    rows.push_back({finding.subject, finding.state});
    if (!finding.remedy.empty()) rows.push_back({"", "-> " + finding.remedy});
  }
  std::cout << PACKAGE_STRING "\n" << show_table(rows, "ll");
  return std::ranges::any_of(findings, &Finding::prevents_running) ? 1 : 0;
}

}  // namespace dgcx::cli
