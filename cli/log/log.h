// A log of collections, as read from its file. Times are in microseconds since the log began.
#pragma once

#include <map>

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
  uint64_t before_bytes, after_bytes, heap_bytes;
  uint64_t resident_bytes;  // 0 if that is not known.
  uint64_t scanned_bytes, root_bytes;
  std::string caller;  // Of GC.collect, if that is known.
};

struct Destructors {
  uint64_t count = 0;
  uint64_t time = 0;
};

struct Log {
  std::vector<std::filesystem::path> files;
  Origin origin;
  std::vector<LoggedCollection> collections;
  std::vector<LoggedPause> snapshots;
  std::map<std::string, Destructors> destructors;  // By mangled type.
  uint64_t length = 0;
  bool starts_midway = false;
  bool has_exit = false;
  // As of the last collection.
  std::string mode;
  std::string tracker;
  std::string tracking_refusal;
  uint64_t pause_goal = 0;
  uint64_t limit_bytes = 0;
};

// One for each process. The files into which a log has been rotated make one again.
std::vector<Log> read_logs(const std::vector<std::string>& paths);

}  // namespace dgcx::cli
