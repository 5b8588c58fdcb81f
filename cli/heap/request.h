#pragma once

#include <sys/types.h>

#include <filesystem>

namespace dgcx::cli {

// Has a running program write a snapshot, and waits for it. An empty path asks for one that is
// named after the process. Returns the path.
std::filesystem::path request_snapshot(pid_t process, std::filesystem::path path);

}  // namespace dgcx::cli
