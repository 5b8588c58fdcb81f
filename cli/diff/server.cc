#include "cli/diff/server.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <iterator>
#include <set>
#include <sstream>
#include <thread>
#include <utility>

#include "cli/diff/evidence.h"
#include "cli/status/process.h"

namespace dgcx::cli {
namespace {

using namespace std::chrono_literals;

// As the links in /proc/PID/fd name them.
std::set<std::string> listening_sockets() {
  struct Table {
    const char* name;
    size_t state_column;
    const char* state;
    size_t inode_column;
  };
  std::set<std::string> sockets;
  for (const Table& table :
       {Table{"tcp", 3, "0A", 9}, {"tcp6", 3, "0A", 9}, {"unix", 3, "00010000", 6}}) {
    std::ifstream file(std::string("/proc/net/") + table.name);
    for (std::string line; std::getline(file, line);) {
      std::istringstream words(line);
      const std::vector<std::string> row{std::istream_iterator<std::string>(words), {}};
      if (row.size() > table.inode_column && row[table.state_column] == table.state)
        sockets.insert("socket:[" + row[table.inode_column] + "]");
    }
  }
  return sockets;
}

// In a process group of its own, so that no worker is left behind.
class Server {
 public:
  Server(const Command& command, const Variables& variables)
      : output_(checked(memfd_create("output", MFD_CLOEXEC), "keep the server's output")) {
    std::signal(SIGCHLD, SIG_DFL);
    pid_ = checked(fork(), "start a process");
    setpgid(pid_, pid_);
    if (pid_ != 0) return;
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(output_.number(), STDOUT_FILENO);
    dup2(output_.number(), STDERR_FILENO);
    _exit(report_failures(
        [&]() -> int { throw execution_failure(command, execute(command, variables)); }));
  }

  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() { stop(); }

  pid_t pid() const { return pid_; }

  // Without reaping it, which would free its number.
  bool has_ended() const {
    siginfo_t info{};
    return waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
  }

  // One that serves in some other way is ready once it has stopped working, or after a minute.
  void await_readiness() const {
    constexpr int kQuietLooks = 50;
    double cpu_seconds = 0;
    for (int looks = 0, quiet = 0; looks < 3000 && quiet < kQuietLooks && !has_ended(); ++looks) {
      std::this_thread::sleep_for(20ms);
      const std::set<std::string> sockets = listening_sockets();
      double total = 0;
      for (const pid_t process : family_of(pid_)) {
        if (holds_any(process, sockets)) return;
        total += facts_of(process).value_or(ProcessFacts{}).cpu_seconds;
      }
      quiet = std::exchange(cpu_seconds, total) == total ? quiet + 1 : 0;
    }
  }

  // Its output counts as errors. Repeatable.
  Run stop() {
    Run run;
    if (pid_ == 0) return run;
    kill(pid_, SIGTERM);
    for (int looks = 1000; looks != 0 && !has_ended(); --looks) std::this_thread::sleep_for(10ms);
    kill(-pid_, SIGKILL);
    int status = 0;
    rusage usage{};
    wait4(std::exchange(pid_, 0), &status, 0, &usage);
    run.measurement = measurement_of(status, usage);
    std::array<char, kChunkSize> bytes;
    const ssize_t count = pread(output_.number(), bytes.data(), bytes.size(), 0);
    run.errors.append({bytes.data(), static_cast<size_t>(std::max<ssize_t>(count, 0))});
    return run;
  }

 private:
  static bool holds_any(pid_t process, const std::set<std::string>& sockets) {
    namespace fs = std::filesystem;
    std::error_code error;
    for (fs::directory_iterator entry(folder_of(process) + "fd", error), end; entry != end;
         entry.increment(error)) {
      if (sockets.contains(fs::read_symlink(*entry, error))) return true;
    }
    return false;
  }

  Descriptor output_;
  pid_t pid_ = 0;
};

}  // namespace

Run run_under_load(const Command& server, const Variables& variables, const std::string& load,
                   RepeatedInput& input) {
  Server child(server, variables);
  child.await_readiness();
  if (child.has_ended()) {
    const Run own = child.stop();
    check_for_refusal(server, own);
    throw Failure(kRefusalStatus,
                  server.front() + " ended before its load began" +
                      (own.errors.size() == 0 ? "" : ", saying: " + own.errors.line_at(0)));
  }
  Run run = run_and_record({"sh", "-c", load}, {}, input);
  const std::optional<PauseTotals> pauses = pauses_of_family(child.pid());
  const bool has_died = child.has_ended();
  Run own = child.stop();
  check_for_refusal(server, own);
  own.measurement.wall_seconds = run.measurement.wall_seconds;
  own.measurement.pauses = pauses;
  if (!has_died) own.measurement.ending = run.measurement.ending;
  run.measurement = own.measurement;
  return run;
}

}  // namespace dgcx::cli
