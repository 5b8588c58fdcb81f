// What /proc tells anyone about a process.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace dgcx::cli {

// "/proc/1234/".
std::string folder_of(pid_t process);
std::vector<pid_t> all_processes();
// Itself first.
std::vector<pid_t> family_of(pid_t process);
// Fails unless the text is a process id.
pid_t parse_process(const std::string& text);

struct ProcessFacts {
  std::string name;
  pid_t parent;
  double age_seconds;
  double cpu_seconds;
  double dgcx_cpu_seconds;  // Of those of dgcx's threads that are still there.
  uint64_t resident_bytes;
};

// Nothing once it has ended.
std::optional<ProcessFacts> facts_of(pid_t process);

}  // namespace dgcx::cli
