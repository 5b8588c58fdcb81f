#pragma once

#include <optional>
#include <string>

namespace dgcx::cli {

// An empty name asks for one beside the log.
struct ReportRequest {
  std::string log;
  std::optional<std::string> html;
  std::optional<std::string> trace;
};

void report(const ReportRequest& request);

}  // namespace dgcx::cli
