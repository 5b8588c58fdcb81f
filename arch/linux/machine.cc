#include "arch/linux/machine.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>

#include "arch/linux/proc_path.h"
#include "base/errno_guard.h"
#include "base/lines.h"
#include "base/mapping.h"
#include "base/math.h"
#include "base/text.h"

namespace dgcx::arch {
namespace {

enum class Choice : uint8_t { kNone, kNever, kSome };

// From a line such as "always [inherit] madvise never".
Choice choice_in(const char* settings, const char* file) {
  Choice choice = Choice::kNone;
  for_each_line(settings, file, [&](std::string_view line) {
    take_until(line, "[");
    const std::string_view word = take_until(line, "]");
    if (word == "never") choice = Choice::kNever;
    if (word == "always" || word == "madvise") choice = Choice::kSome;
  });
  return choice;
}

}  // namespace

unsigned usable_cpus() {
  const ErrnoGuard errno_guard;
  cpu_set_t allowed;
  // The call fails on a machine with more CPUs than the set has bits.
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : get_nprocs();
}

size_t memory_size() {
  struct sysinfo info {};
  sysinfo(&info);
  return (info.totalram + info.totalswap) * info.mem_unit;
}

size_t resident_bytes() {
  size_t pages = 0;
  for_each_line("/proc/self", "statm", [&](std::string_view line) {
    take_until(line, " ");
    pages = parse_count(take_until(line, " ")).value_or(0);
  });
  return pages * os_page_size();
}

// Not by mincore(), which counts pages that were only read, and which systemd's filters forbid.
size_t written_bytes_in(Range range) {
  constexpr uint64_t kPresentAndExclusive = uint64_t{1} << 63 | uint64_t{1} << 56;
  const ErrnoGuard errno_guard;
  const long pagemap =
      syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/pagemap", O_RDONLY | O_CLOEXEC);
  if (pagemap < 0) return 0;
  std::array<uint64_t, 128> entries;
  const size_t end = range.end / os_page_size();
  size_t written = 0;
  for (size_t page = range.begin / os_page_size(); page < end; page += entries.size()) {
    const long bytes = std::min(entries.size(), end - page) * sizeof(uint64_t);
    if (syscall(SYS_pread64, pagemap, entries.data(), bytes, page * sizeof(uint64_t)) != bytes)
      break;
    written += std::count_if(entries.begin(), entries.begin() + bytes / sizeof(uint64_t),
                             [](uint64_t entry) { return (~entry & kPresentAndExclusive) == 0; });
  }
  syscall(SYS_close, pagemap);
  return written * os_page_size();
}

ThreadStatus ThreadStatus::of(pid_t thread) {
  ThreadStatus status;
  for_each_line(ProcPath::of_thread(thread).c_str(), "status", [&](std::string_view line) {
    const std::string_view name = take_until(line, ":");
    line = trim(line);
    const size_t number = parse_count(take_until(line, " ")).value_or(0);
    if (name == "FDSize") status.descriptor_slots = number;
    if (name == "Seccomp") status.has_seccomp_filter = number != 0;
    if (name == "VmPin") status.pinned_bytes = number * kKiB;
    if (name == "VmSize") status.foreign_bytes += number * kKiB;
    if (name == "VmData" || name == "VmStk") status.foreign_bytes -= number * kKiB;
  });
  return status;
}

size_t address_space_limit() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &limit);
  return limit.rlim_cur == RLIM_INFINITY ? SIZE_MAX : limit.rlim_cur;
}

size_t huge_page_size(const char* settings) {
  size_t size = 0;
  for_each_line(settings, "hpage_pmd_size",
                [&](std::string_view line) { size = parse_count(line).value_or(0); });
  return size;
}

HugePages huge_pages(const char* settings) {
  const ErrnoGuard errno_guard;
  // A second bit makes an exception of memory that asks.
  if (prctl(PR_GET_THP_DISABLE, 0L, 0L, 0L, 0L) == 1) return HugePages::kOffForThisProcess;
  char file[48];
  snprintf(file, sizeof file, "hugepages-%zukB/enabled", huge_page_size(settings) / kKiB);
  if (const Choice own = choice_in(settings, file); own != Choice::kNone)
    return own == Choice::kNever ? HugePages::kOffForTheirSize : HugePages::kAllowed;
  const Choice inherited = choice_in(settings, "enabled");
  if (inherited == Choice::kNone) return HugePages::kAbsent;
  return inherited == Choice::kNever ? HugePages::kOffForAllSizes : HugePages::kAllowed;
}

}  // namespace dgcx::arch
