// What `dgcx run` and `dgcx diff` both do to start a program.
#pragma once

#include <csignal>
#include <map>
#include <string>
#include <vector>

#include "base/options.h"
#include "cli/failure.h"
#include "cli/inspection.h"

namespace dgcx::cli {

// A program and its arguments.
using Command = std::vector<std::string>;

// Changes to this process's environment, by name.
using Variables = std::map<std::string, std::string>;

// Fails if DGCX_OPTS has a bad setting.
Options checked_settings();

// The text of DGCX_OPTS followed by `overrides`, which win.
std::string settings_with(const std::string& overrides);

// The file that execvp() will run, or an empty path.
std::filesystem::path locate(const std::string& program);

// Inspects the file that the command will run. Fails if dgcx cannot reach its collector.
Inspection inspect_or_refuse(const Command& command);

std::string preloaded_library();
Variables preload_variables(const Inspection& inspection);

// Replaces this process with the command, or returns the error number.
int execute(const Command& command, const Variables& variables);

// Starts the command with this signal mask, and returns its process id.
pid_t spawn(const Command& command, const Variables& variables, const sigset_t& mask);

Failure execution_failure(const Command& command, int error);

}  // namespace dgcx::cli
