#include "cli/records/recorded_run.h"

#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <map>

#include "cli/descriptor.h"
#include "cli/records/destination.h"
#include "cli/records/siblings.h"
#include "cli/show/figures.h"
#include "cli/show/printable.h"
#include "record/formats.h"

namespace dgcx::cli {
namespace {

struct Ended {
  pid_t pid;
  int status;  // From waitpid().
};

Ended run_and_wait(const Command& command, const Variables& variables) {
  sigset_t awaited;
  sigset_t original;
  sigemptyset(&awaited);
  for (const int number : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM}) sigaddset(&awaited, number);
  sigprocmask(SIG_BLOCK, &awaited, &original);
  std::signal(SIGCHLD, SIG_DFL);  // If it were ignored, the status would be discarded.
  Ended child{spawn(command, variables, original), 0};
  while (checked(waitpid(child.pid, &child.status, WNOHANG), "wait") == 0) {
    siginfo_t info{};
    const int number = sigwaitinfo(&awaited, &info);
    // What the terminal sends reaches the program by itself.
    if (number > 0 && number != SIGCHLD && info.si_code != SI_KERNEL) kill(child.pid, number);
  }
  constexpr timespec kAtOnce{};
  while (sigtimedwait(&awaited, nullptr, &kAtOnce) > 0) continue;
  sigprocmask(SIG_SETMASK, &original, nullptr);
  return child;
}

std::string why_there_is_none(int status, const Inspection& inspection) {
  if (WIFSIGNALED(status))
    return std::string("it was ended by a signal: ") + strsignal(WTERMSIG(status)) +
           ". For a program that does not exit, see `dgcx heap PID`";
  if (inspection.verdict == Inspection::Verdict::kNotD)
    return "it is not a D program, and ran none on dgcx";
  return "it did not allocate on dgcx, or it left through _exit()";
}

}  // namespace

RecordedRun run_recorded(const Command& command, const RecordRequest& request) {
  if (checked_settings().use_stock)
    throw Failure(kUsageStatus,
                  std::string(kOptionsVariable) + " has gc=stock, which records nothing");
  const Inspection inspection = inspect_or_refuse(command);
  Variables variables = preload_variables(inspection);
  variables[kOptionsVariable] =
      settings_with(file_setting(request.key, request.path, false) + request.settings);
  const std::string run = variables[record::format::kRunVariable] =
      show_address(std::chrono::system_clock::now().time_since_epoch().count());

  const Ended child = run_and_wait(command, variables);
  RecordedRun result;
  result.status =
      WIFSIGNALED(child.status) ? 128 + WTERMSIG(child.status) : WEXITSTATUS(child.status);
  auto records = records_of_run(request.path, request.kind, run);
  if (records.empty()) {
    throw Failure(result.status != 0 ? result.status : kUsageStatus,
                  command.front() + " left no " + request.kind + ": " +
                      why_there_is_none(child.status, inspection));
  }
  const auto own = std::ranges::find(records, uint64_t(child.pid),
                                     [](const auto& record) { return record.second.pid; });
  result.record = records.extract(own != records.end() ? own : records.begin()).key();
  for (const auto& [path, origin] : records)
    result.note +=
        origin.name() + " left one too: " + request.reader + " " + printable(path.string()) + "\n";
  return result;
}

}  // namespace dgcx::cli
