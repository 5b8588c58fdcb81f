#pragma once

#include <filesystem>

#include "cli/launch.h"

namespace dgcx::cli {

struct RecordedRun {
  int status = 0;  // As a shell reports it.
  // Of the program itself, or else of the first D program that it started.
  std::filesystem::path record;
  // Says which other processes left records, and how to read those. May be empty.
  std::string note;
};

struct RecordRequest {
  const char* kind;
  const char* key;     // The option that names the file.
  const char* reader;  // The command that reads it.
  std::filesystem::path path;
  std::string settings{};
};

// Runs the command on dgcx, and waits for it. Ctrl-C and a request to end go to the program, so
// that there is still a report. Fails if no record is written.
RecordedRun run_recorded(const Command& command, const RecordRequest& request);

}  // namespace dgcx::cli
