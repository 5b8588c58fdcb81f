#pragma once

#include <optional>
#include <string>
#include <vector>

namespace dgcx::cli {

struct StatusRequest {
  std::optional<std::string> process;  // Without one, all of the user's.
  bool watch = false;
  bool json = false;
  bool prometheus = false;
};

void status(const StatusRequest& request);

// Each of the words holds settings, as DGCX_OPTS does.
void set(const std::string& process, const std::vector<std::string>& words);

}  // namespace dgcx::cli
