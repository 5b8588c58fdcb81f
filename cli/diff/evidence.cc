#include "cli/diff/evidence.h"

#include <algorithm>
#include <cstdlib>

namespace dgcx::cli {
namespace {

Failure refusal(const Command& command, const std::string& cause) {
  return {kRefusalStatus, "cannot compare the collectors for " + command.front() + ": " + cause};
}

// The text of the library's message that begins so.
std::optional<std::string> find_message(const Recording& recording, const std::string& start) {
  const std::string prefix = "dgcx: ";
  const std::optional<size_t> at = recording.find(prefix + start);
  if (!at) return {};
  return recording.line_at(*at + prefix.size());
}

bool names_a_collector(std::string_view gcopt) {
  return gcopt.find("gc:") != std::string::npos || gcopt.find("gc=") != std::string::npos;
}

bool may_choose_a_collector(const Command& command) {
  const char* variable = std::getenv("DRT_GCOPT");
  return (variable != nullptr && names_a_collector(variable)) ||
         std::ranges::any_of(command, [](std::string_view argument) {
           return argument.starts_with("--DRT-gcopt") && names_a_collector(argument);
         });
}

// The loader and the shell both exit so when something is missing.
bool may_not_have_started(const Findings& findings) {
  return findings.first_ending() == Ending{false, kNotFoundStatus};
}

}  // namespace

void check_that_stock_can_be_chosen(const Command& command, const Inspection& inspection) {
  if (!inspection.ignores_settings) return;
  throw refusal(command,
                "it is setuid, setgid or has capabilities, so its dgcx cannot be switched off. "
                "Compare an ordinary copy.");
}

void check_for_refusal(const Command& command, const Run& run) {
  const std::string no_stock = "gc=stock is ignored";
  if (find_message(run.errors, no_stock) || find_message(run.output, no_stock))
    throw refusal(command, "linking with --abi leaves no stock collector. Link it without --abi.");
  const std::string name = std::filesystem::path(command.front()).filename();
  if (const auto message = find_message(run.errors, name + " keeps its own collector"))
    throw refusal(command, *message);
  if (const std::optional<size_t> at = run.errors.find(" keeps its own collector: "))
    throw refusal(command, "one of its processes or libraries" + run.errors.line_at(*at));
  if (run.measurement.ending != Ending{false, kRefusalStatus}) return;
  if (const auto message = find_message(run.errors, "cannot run " + name))
    throw Failure(kRefusalStatus, *message);
}

bool is_known_to_use_dgcx(const Command& command, const Inspection& inspection,
                          const Findings& findings) {
  return inspection.has_d_modules && !may_choose_a_collector(command) &&
         !may_not_have_started(findings);
}

bool reports_use_of_dgcx(const Run& run) {
  // Only a D runtime is named with "under". A user of the C API is on dgcx in every run.
  constexpr std::string_view kReport = ") ran on dgcx, under ";
  return run.errors.find(kReport) || run.output.find(kReport);
}

Failure lack_of_evidence(const Command& command, const Findings& findings) {
  const std::string cause = "no D program reported running on dgcx. ";
  if (findings.first_run_complained())
    return refusal(command, cause + "It failed on stock, saying: " + findings.first_error_line);
  if (may_choose_a_collector(command)) return refusal(command, cause + "Remove gc: from gcopt.");
  return refusal(command,
                 cause +
                     "Name the D program itself, or a script that starts it and leaves its "
                     "standard error in view.");
}

}  // namespace dgcx::cli
