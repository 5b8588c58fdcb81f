#pragma once

#include <sys/resource.h>

#include "cli/diff/input.h"
#include "cli/diff/pauses.h"
#include "cli/diff/recording.h"
#include "cli/launch.h"

namespace dgcx::cli {

// How a program ended.
struct Ending {
  bool by_signal = false;
  int number = 0;  // Of the signal, or else the exit status.

  bool operator==(const Ending&) const = default;
};

struct Measurement {
  Ending ending;
  double wall_seconds = 0;
  double cpu_seconds = 0;
  size_t peak_bytes = 0;
  std::optional<PauseTotals> pauses{};  // Only a server's are known.
};

// Of what wait4() gives, and so without the wall time.
Measurement measurement_of(int status, const rusage& usage);

struct Run {
  Measurement measurement;
  Recording output;
  Recording errors;
};

// Runs the command until it has ended and its output is closed. If this process is told to end
// meanwhile, it passes the signal on, waits for the command and then dies of that signal.
Run run_and_record(const Command& command, const Variables& variables, RepeatedInput& input);

}  // namespace dgcx::cli
