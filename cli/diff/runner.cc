#include "cli/diff/runner.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>

namespace dgcx::cli {
namespace {

using Clock = std::chrono::steady_clock;

// Turns the signals that matter during a run into input for poll().
class HeldSignals {
 public:
  HeldSignals() {
    sigset_t held;
    sigemptyset(&held);
    for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) {
      struct sigaction action {};
      sigaction(number, nullptr, &action);
      if (action.sa_handler != SIG_IGN) sigaddset(&held, number);
    }
    // With these held, the call that would raise them returns an error.
    for (const int number : {SIGPIPE, SIGTTIN, SIGXFSZ}) sigaddset(&held, number);
    sigaddset(&held, SIGCHLD);
    queue_ = Descriptor(checked(signalfd(-1, &held, SFD_CLOEXEC | SFD_NONBLOCK), "watch signals"));
    sigprocmask(SIG_BLOCK, &held, &original_mask_);
    // If it were ignored, the child's status would be discarded.
    original_child_handler_ = std::signal(SIGCHLD, SIG_DFL);
  }

  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;

  ~HeldSignals() {
    int ending = 0;
    while (const auto info = take_request_to_end()) ending = static_cast<int>(info->ssi_signo);
    restore();
    if (ending != 0) std::raise(ending);
  }

  int descriptor() const { return queue_.number(); }

  // Discards the other signals that come before it.
  std::optional<signalfd_siginfo> take_request_to_end() {
    signalfd_siginfo info{};
    while (read(queue_.number(), &info, sizeof info) > 0) {
      const auto number = info.ssi_signo;
      if (number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGTERM)
        return info;
    }
    return {};
  }

  void restore() const {
    std::signal(SIGCHLD, original_child_handler_);
    sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
  }

 private:
  Descriptor queue_;
  sigset_t original_mask_{};
  sighandler_t original_child_handler_;
};

double in_seconds(const timeval& time) { return time.tv_sec + time.tv_usec / 1e6; }

class Child {
 public:
  // An empty descriptor among the standard `streams` leaves that one as it is.
  Child(const Command& command, const Variables& variables, std::array<Descriptor, 3> streams,
        const HeldSignals& signals) {
    Pipe exec_error = make_pipe();
    const pid_t parent = getpid();
    // Not vfork() or posix_spawn(), whose child inherits this process's peak memory as its own.
    pid_ = checked(fork(), "start a process");
    if (pid_ == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      if (getppid() != parent) _exit(kUsageStatus);
      for (size_t i = 0; i < streams.size(); ++i) {
        if (streams[i].is_open()) dup2(streams[i].number(), i);
      }
      signals.restore();
      const int error = execute(command, variables);
      [[maybe_unused]] const ssize_t sent = write(exec_error.writer.number(), &error, sizeof error);
      _exit(kRefusalStatus);
    }
    exec_error.writer = {};
    int error = 0;
    if (read(exec_error.reader.number(), &error, sizeof error) > 0)
      throw execution_failure(command, error);
  }

  bool is_running() const { return pid_ != 0; }

  void send(int signal) const {
    if (is_running()) kill(pid_, signal);
  }

  // Fills in the measurement once the child has ended.
  void reap(Measurement& measurement) {
    int status = 0;
    rusage usage{};
    if (!is_running() || checked(wait4(pid_, &status, WNOHANG, &usage), "wait") == 0) return;
    pid_ = 0;
    measurement = measurement_of(status, usage);
    measurement.wall_seconds = std::chrono::duration<double>(Clock::now() - start_).count();
  }

 private:
  Clock::time_point start_ = Clock::now();
  pid_t pid_ = 0;
};

// Closes the pipe at its end.
void record_from(Descriptor& pipe, Recording& recording) {
  std::array<char, kChunkSize> bytes;
  const size_t count =
      checked(read(pipe.number(), bytes.data(), bytes.size()), "read from the program");
  recording.append({bytes.data(), count});
  if (count == 0) pipe = {};
}

// The terminal sends Ctrl-C and Ctrl-\ to the child as well.
bool came_from_keyboard(const signalfd_siginfo& info) {
  return info.ssi_code == SI_KERNEL && info.ssi_signo != SIGHUP;
}

}  // namespace

Measurement measurement_of(int status, const rusage& usage) {
  const bool by_signal = WIFSIGNALED(status);
  return {.ending = {by_signal, by_signal ? WTERMSIG(status) : WEXITSTATUS(status)},
          .cpu_seconds = in_seconds(usage.ru_utime) + in_seconds(usage.ru_stime),
          .peak_bytes = static_cast<size_t>(usage.ru_maxrss) * 1024};
}

Run run_and_record(const Command& command, const Variables& variables, RepeatedInput& input) {
  HeldSignals signals;
  Run run;
  Pipe output = make_pipe();
  Pipe errors = make_pipe();
  Child child(command, variables,
              {input.begin_run(), std::move(output.writer), std::move(errors.writer)}, signals);
  int interruption = 0;
  while (child.is_running() ||
         (interruption == 0 && (output.reader.is_open() || errors.reader.is_open()))) {
    std::array<pollfd, 4> events{{input.awaited(),
                                  {output.reader.number(), POLLIN, 0},
                                  {errors.reader.number(), POLLIN, 0},
                                  {signals.descriptor(), POLLIN, 0}}};
    checked(poll(events.data(), events.size(), -1), "wait");
    if (events[0].revents != 0) input.feed();
    if (events[1].revents != 0) record_from(output.reader, run.output);
    if (events[2].revents != 0) record_from(errors.reader, run.errors);
    if (events[3].revents == 0) continue;
    while (const auto request = signals.take_request_to_end()) {
      const bool is_repeated = interruption != 0;
      interruption = static_cast<int>(request->ssi_signo);
      if (!came_from_keyboard(*request)) {
        child.send(interruption);
      } else if (is_repeated) {
        child.send(SIGKILL);
      }
    }
    child.reap(run.measurement);
  }
  input.end_run();
  if (interruption != 0) std::raise(interruption);  // It arrives when the signals are released.
  return run;
}

}  // namespace dgcx::cli
