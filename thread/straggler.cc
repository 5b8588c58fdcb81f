#include "thread/straggler.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <charconv>
#include <cstdio>

#include "arch/linux/proc_path.h"
#include "base/message.h"
#include "base/text.h"

namespace dgcx::thread {
namespace {

// The buffer is static because the caller may be on a small fiber. One thread collects at a time.
std::string_view read_status(pid_t id) {
  static char text[4096];
  const arch::ProcPath path = arch::ProcPath::of_thread(id, "/status");
  // Plain system calls, since libc's are cancellation points.
  const long file = syscall(SYS_openat, AT_FDCWD, path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  const long size = syscall(SYS_read, file, text, sizeof text);
  syscall(SYS_close, file);
  return {text, size < 0 ? 0 : static_cast<size_t>(size)};
}

std::string_view field(std::string_view status, std::string_view name) {
  while (!status.empty()) {
    std::string_view line = take_until(status, "\n");
    if (take_until(line, ":") == name) return trim(line);
  }
  return "?";
}

const char* likely_cause(std::string_view status, int signal) {
  if (signal == 0) return "a signal handler has interrupted it inside an allocation";
  const std::string_view hex = field(status, "SigBlk");
  uint64_t blocked = 0;
  std::from_chars(hex.data(), hex.data() + hex.size(), blocked, 16);
  if ((blocked >> (signal - 1) & 1) != 0)
    return "it has the signal masked, by a call that dgcx does not see";
  if (field(status, "State").starts_with('D'))
    return "it is stuck in the kernel, on a disk or in vfork()";
  return "it is not being scheduled, or something else is consuming the signal";
}

}  // namespace

// Its CPU clock's number encodes it.
pid_t kernel_id_of(pthread_t thread) {
  clockid_t clock = 0;
  return pthread_getcpuclockid(thread, &clock) == 0 ? ~clock >> 3 : 0;
}

bool has_ended(pthread_t thread) { return kernel_id_of(thread) == 0; }

void name_straggler(pthread_t thread, int signal) {
  const pid_t id = kernel_id_of(thread);
  const std::string_view status = read_status(id);
  if (field(status, "State").starts_with('t')) return;  // A debugger has stopped it.
  const std::string_view name = field(status, "Name");
  char request[32] = "";
  if (signal != 0) snprintf(request, sizeof request, " on signal %d", signal);
  message("a collection is still waiting for thread %d (%.*s) to stop%s: %s", id,
          static_cast<int>(name.size()), name.data(), request, likely_cause(status, signal));
}

}  // namespace dgcx::thread
