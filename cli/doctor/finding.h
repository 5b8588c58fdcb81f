#pragma once

#include <string>
#include <vector>

namespace dgcx::cli {

struct Finding {
  std::string subject;
  std::string state;
  std::string remedy{};  // Empty if all is well.
  bool prevents_running = false;
};

// What dgcx finds on this system, for a process that is started from here.
std::vector<Finding> examine_system();
std::vector<Finding> examine_program(const std::string& program);

}  // namespace dgcx::cli
