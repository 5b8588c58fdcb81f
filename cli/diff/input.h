#pragma once

#include <poll.h>

#include "cli/diff/recording.h"

namespace dgcx::cli {

// Gives every run the same standard input.
//
// A file is rewound. A stream is recorded as the runs consume it and not in advance, because it may
// never end: each run gets a pipe that replays the recording and then goes on with the stream.
class RepeatedInput {
 public:
  RepeatedInput();

  // The next run's standard input, or an empty descriptor if it is to inherit this process's.
  Descriptor begin_run();
  void end_run() { pipe_ = {}; }

  // What to wait for before calling feed().
  pollfd awaited() const;
  void feed();

  // If so, the run that first asked for it may have had to wait.
  bool has_read_from_stream() const { return recording_ && recording_->size() != 0; }

 private:
  void record_more();
  void replay_more();
  void close_if_exhausted();

  off_t file_start_ = -1;
  std::optional<Recording> recording_;
  bool has_ended_ = false;
  Descriptor pipe_;
  size_t replayed_ = 0;
};

}  // namespace dgcx::cli
