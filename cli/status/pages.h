// Reaches the status pages of running programs, also in other containers. See
// record/status_format.h.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "record/status_format.h"

namespace dgcx::cli {

struct PageCopy {
  pid_t process;
  record::format::Figures figures;
  uint64_t grown_bytes;
  uint64_t heap_bytes;
  uint64_t stalled;
};

// Nothing if the process has none that this user may read.
std::optional<PageCopy> try_to_read_page(pid_t process);
// As that, but fails with the reason.
PageCopy read_page(pid_t process);
// Of every process whose page this user may read.
std::vector<PageCopy> read_all_pages();

// Returns whether the program has applied them by now. Fails if it has refused.
bool send_settings(pid_t process, const std::string& settings);

}  // namespace dgcx::cli
