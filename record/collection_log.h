// `log=FILE`: a line for each collection.
//
// A line gathers what its cycle costs until the thread that ended the cycle goes back to the
// program, so that it has the whole of that stall. If a finalizer keeps the thread from doing so,
// the next cycle or the exit writes the line.
//
// Everything here needs the recorder's lock.
#pragma once

#include <pthread.h>

#include <optional>

#include "gcx/events.h"
#include "record/record_file.h"

namespace dgcx::record {

class CollectionLog {
 public:
  void open(const FilePattern& pattern, const char* host);
  bool is_open() const { return file_.is_open(); }

  void note_pause(const gcx::PauseTimes& times);
  void note_end(const gcx::CycleReport& report, const gcx::Status& status);
  // Ignored unless the calling thread ran a pause in it.
  void note_stall(const gcx::Stall& stall);
  // Marking that an allocation did between pauses.
  void note_assist(Duration time);

  void finish();
  // In the child of a fork.
  void forget();

 private:
  struct LoggedPause {
    gcx::PauseTimes times;
    pthread_t thread{};
  };

  struct Entry {
    std::array<LoggedPause, 8> pauses;  // More than a cycle has, with one that it replaced.
    size_t pause_count = 0;
    Duration longest_stall{};
    Duration stalled{};
    Duration assisting{};
    Duration finalizing{};
    Duration sweeping{};
    gcx::CycleReport report;
    gcx::Status status;

    bool has_own_pause_since(Duration moment) const;
  };

  void write_ended();

  RecordFile file_;
  Entry open_;
  std::optional<Entry> ended_;
  size_t count_ = 0;
  size_t bytes_after_last_ = 0;
};

}  // namespace dgcx::record
