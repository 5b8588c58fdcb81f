#pragma once

#include <optional>
#include <string>
#include <vector>

namespace dgcx::cli {

// An empty name asks for one beside the log.
struct ReportRequest {
  std::vector<std::string> logs;
  bool json = false;
  std::optional<std::string> html;
  std::optional<std::string> trace;
};

void report(const ReportRequest& request);

}  // namespace dgcx::cli
