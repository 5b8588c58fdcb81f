// A log of collections, as read from its file. Times are in microseconds since the log began.
#pragma once

#include "cli/records/reader.h"

namespace dgcx::cli {

struct LoggedPause {
  uint64_t start, stop, find_writes, mark;
  std::string miss;  // Why it was longer than the goal, if it was.

  uint64_t length() const { return stop + find_writes + mark; }
};

struct LoggedCollection {
  std::string cause;
  std::string kind;
  uint64_t start, end;
  std::vector<LoggedPause> pauses;
  uint64_t assist, finalize, sweep;
  uint64_t stall;    // The longest.
  uint64_t stalled;  // In all.
  uint64_t before_bytes, after_bytes, heap_bytes, scanned_bytes, root_bytes;
};

struct Log {
  Origin origin;
  std::vector<LoggedCollection> collections;
  uint64_t length = 0;
  bool has_exit = false;
  // As of the last collection.
  std::string mode;
  std::string tracker;
  std::string tracking_refusal;
  uint64_t pause_goal = 0;
  uint64_t limit_bytes = 0;
};

Log read_log(const std::filesystem::path& path);

}  // namespace dgcx::cli
