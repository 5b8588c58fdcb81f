#include "cli/status/pages.h"

#include <sched.h>
#include <sys/file.h>
#include <sys/shm.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <functional>
#include <set>
#include <thread>

#include "cli/descriptor.h"
#include "cli/show/printable.h"
#include "cli/status/process.h"

namespace dgcx::cli {
namespace {

using record::format::StatusPage;
using namespace std::chrono_literals;

std::string namespace_of(const std::string& process) {
  std::error_code error;
  return std::filesystem::read_symlink("/proc/" + process + "/ns/ipc", error);
}

// Without privilege, a user can still enter a container that it has made itself.
bool enter_namespace_of(pid_t process) {
  const auto enter = [&](const std::string& kind) {
    const Descriptor file(open((folder_of(process) + "ns/" + kind).c_str(), O_RDONLY));
    return setns(file.number(), 0) == 0;
  };
  return enter("ipc") || (enter("user") && enter("ipc"));
}

// Returns what work() does there, or nothing if it cannot be run. There is no way back, so a child
// goes.
std::optional<std::string> in_namespace_of(pid_t process,
                                           const std::function<std::string()>& work) {
  const std::string theirs = namespace_of(std::to_string(process));
  if (theirs.empty() || theirs == namespace_of("self")) return work();
  Pipe pipe = make_pipe();
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = checked(fork(), "start a process");
  if (child == 0) {
    if (!enter_namespace_of(process)) _exit(1);
    const std::string result = work();
    _exit(write(pipe.writer.number(), result.data(), result.size()) < 0 ? 1 : 0);
  }
  pipe.writer = {};
  std::string result;
  std::array<char, kChunkSize> bytes;
  for (ssize_t count = 0; (count = read(pipe.reader.number(), bytes.data(), bytes.size())) > 0;)
    result.append(bytes.data(), count);
  int status = 0;
  waitpid(child, &status, 0);
  return status == 0 ? std::optional(result) : std::nullopt;
}

// Of one process, or of all if that is 0. The kernel says who made each, and checks the permission.
void for_each_page(pid_t process, const std::function<void(pid_t, StatusPage&)>& visit) {
  shm_info totals{};
  const int last = shmctl(0, SHM_INFO, reinterpret_cast<shmid_ds*>(&totals));
  for (int index = 0; index <= last; ++index) {
    shmid_ds about{};
    const int segment = shmctl(index, SHM_STAT, &about);
    if (segment < 0 || about.shm_segsz != StatusPage::kSize || about.shm_cpid == 0 ||
        about.shm_perm.mode != (SHM_DEST | 0600) || (process != 0 && about.shm_cpid != process))
      continue;
    void* address = shmat(segment, nullptr, 0);
    if (reinterpret_cast<intptr_t>(address) == -1) continue;
    auto& page = *static_cast<StatusPage*>(address);
    if (page.magic == StatusPage::kMagic) visit(about.shm_cpid, page);
    shmdt(address);
  }
}

// A program that was stopped while it wrote is read as it is.
PageCopy copy_of(pid_t process, const StatusPage& page) {
  for (int attempts = 100;; --attempts) {
    const uint64_t edition = page.edition;
    const PageCopy copy{process, page.figures, page.grown_bytes, page.heap_bytes, page.stalled};
    std::atomic_thread_fence(std::memory_order_acquire);  // Or the copy could be made later.
    if ((edition % 2 == 0 && edition == page.edition) || attempts == 0) return copy;
    std::this_thread::sleep_for(100us);
  }
}

std::vector<PageCopy> read_pages_beside(pid_t neighbour, pid_t wanted) {
  const auto read = [&] {
    std::string bytes;
    for_each_page(wanted, [&](pid_t process, const StatusPage& page) {
      const PageCopy copy = copy_of(process, page);
      bytes.append(reinterpret_cast<const char*>(&copy), sizeof copy);
    });
    return bytes;
  };
  const std::string bytes = in_namespace_of(neighbour, read).value_or("");
  std::vector<PageCopy> pages(bytes.size() / sizeof(PageCopy));
  std::copy_n(bytes.data(), pages.size() * sizeof(PageCopy), reinterpret_cast<char*>(pages.data()));
  return pages;
}

Failure out_of_reach(pid_t process) {
  std::string why = "it does not run on dgcx, has not allocated yet, or has DGCX_OPTS=status=0";
  if (kill(process, 0) != 0) {
    why = errno == ESRCH ? "there is no such process"
                         : "it belongs to another user, and only that user or root may ask";
  } else if (!in_namespace_of(process, [] { return std::string(); })) {
    why = "this user may not enter its container. Ask as root, or from inside";
  }
  return {kUsageStatus, "cannot reach process " + std::to_string(process) + ": " + why};
}

// The first letter of a reply.
enum Reply : char { kApplied = 'a', kWaiting = 'w', kRefused = 'r' };

std::string post(StatusPage& page, std::string settings) {
  // Those that the program has yet to see stay.
  if (page.asked != page.answered && page.settings.checksum == page.settings.sum())
    settings = std::string(record::format::text_of(page.settings.text)) + "," + settings;
  record::format::Settings request{};
  if (settings.size() >= request.text.size())
    return static_cast<char>(kRefused) + std::string("the settings that wait for it are too long");
  std::ranges::copy(settings, request.text.begin());
  request.checksum = request.sum();
  page.settings = request;
  const uint32_t number = ++page.asked;
  for (int looks = 200; looks != 0 && page.answered != number; --looks)
    std::this_thread::sleep_for(5ms);
  if (page.answered != number) return {kWaiting};
  const std::string refusal(record::format::text_of(page.refusal));
  return static_cast<char>(refusal.empty() ? kApplied : kRefused) + refusal;
}

}  // namespace

std::optional<PageCopy> try_to_read_page(pid_t process) {
  const std::vector<PageCopy> pages = read_pages_beside(process, process);
  return pages.empty() ? std::nullopt : std::optional(pages.front());
}

PageCopy read_page(pid_t process) {
  if (const std::optional<PageCopy> page = try_to_read_page(process)) return *page;
  throw out_of_reach(process);
}

std::vector<PageCopy> read_all_pages() {
  std::vector<PageCopy> pages = read_pages_beside(getpid(), 0);
  std::set<std::string> seen{"", namespace_of("self")};
  for (const pid_t process : all_processes()) {
    if (seen.insert(namespace_of(std::to_string(process))).second)
      std::ranges::copy(read_pages_beside(process, 0), std::back_inserter(pages));
  }
  std::ranges::sort(pages, {}, &PageCopy::process);
  return pages;
}

bool send_settings(pid_t process, const std::string& settings) {
  // Clients take turns, but not for ever: one may have been stopped.
  const Descriptor turn(open(folder_of(process).c_str(), O_RDONLY | O_CLOEXEC));
  for (int looks = 600;
       looks != 0 && flock(turn.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; --looks)
    std::this_thread::sleep_for(5ms);
  const auto send = [&] {
    std::string reply;
    for_each_page(process,
                  [&](pid_t /*process*/, StatusPage& page) { reply = post(page, settings); });
    return reply;
  };
  const std::string reply = in_namespace_of(process, send).value_or("");
  if (reply.empty()) throw out_of_reach(process);
  if (reply[0] != kRefused) return reply[0] == kApplied;
  throw Failure(kUsageStatus, "process " + std::to_string(process) +
                                  " has changed nothing: " + printable(reply.substr(1)));
}

}  // namespace dgcx::cli
