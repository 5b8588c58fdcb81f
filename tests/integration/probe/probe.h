// What this system allows, found out with none of dgcx's code. A test that asked dgcx whether to
// skip would pass when dgcx was broken. Each function returns the reason to skip, or null.
#pragma once

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <string>

namespace dgcx::probe {

// Protects two pages, writes to one, and asks the kernel which. Leaves descriptors open.
inline bool kernel_reports_a_write() {
  // These are from Linux 6.7, whose headers may not be installed.
  constexpr int kUserModeOnly = 1;
  constexpr uint64_t kUnpopulatedAndAsync = 1 << 13 | 1 << 15;
  constexpr uint64_t kWritten = 1 << 1;
  struct Scan {
    uint64_t size, flags, start, end, walk_end, vec, vec_len, max_pages;
    uint64_t inverted, required, any_of, returned;
  };

  const uint64_t page = sysconf(_SC_PAGESIZE);
  void* pages = mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const auto start = reinterpret_cast<uintptr_t>(pages);
  int faults = ioctl(open("/dev/userfaultfd", O_RDWR), _IO(0xAA, 0), kUserModeOnly);
  if (faults < 0) faults = static_cast<int>(syscall(SYS_userfaultfd, kUserModeOnly));
  uffdio_api api{UFFD_API, kUnpopulatedAndAsync, 0};
  uffdio_register watch{{start, 2 * page}, UFFDIO_REGISTER_MODE_WP, 0};
  uffdio_writeprotect protect{watch.range, UFFDIO_WRITEPROTECT_MODE_WP};
  if (faults < 0 || ioctl(faults, UFFDIO_API, &api) != 0 ||
      ioctl(faults, UFFDIO_REGISTER, &watch) != 0 ||
      ioctl(faults, UFFDIO_WRITEPROTECT, &protect) != 0)
    return false;
  static_cast<volatile char*>(pages)[page] = 1;

  std::array<uint64_t, 3> found{};
  Scan scan{};
  scan.size = sizeof scan;
  scan.start = start;
  scan.end = start + 2 * page;
  scan.vec = reinterpret_cast<uintptr_t>(found.data());
  scan.vec_len = 1;
  scan.required = scan.returned = kWritten;
  return ioctl(open("/proc/self/pagemap", O_RDONLY), _IOWR('f', 16, Scan), &scan) == 1 &&
         found[0] == start + page;
}

// A seccomp filter may kill it.
inline bool holds_in_child(bool (*test)()) {
  const pid_t child = fork();
  if (child == 0) _exit(test() ? 0 : 1);
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) != child) std::abort();
  return status == 0;
}

// The needs are those of docs/modes.md.
inline const char* why_no_tracking() {
  utsname system{};
  uname(&system);
  std::string level = system.release;
  std::ifstream signature("/proc/version_signature");
  for (std::string word; level.starts_with("6.8.0-") && signature >> word;) {
    if (signature.peek() == '\n') level = word;
  }
  const bool works = strverscmp(level.c_str(), "6.8.10") >= 0 && holds_in_child([] {
                       return kernel_reports_a_write() && syscall(SYS_close_range, 3, ~0U, 0) == 0;
                     });
  return works ? nullptr : "this system cannot track writes";
}

// Whether the page map tells a page that a child shares from one that has been written since.
inline bool pagemap_shows_sharing() {
  volatile char& byte = *static_cast<char*>(
      mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  const int pagemap = open("/proc/self/pagemap", O_RDONLY);
  const auto is_exclusive = [&] {
    uint64_t entry = 0;
    const off_t place = reinterpret_cast<uintptr_t>(&byte) / sysconf(_SC_PAGESIZE) * sizeof entry;
    return pread(pagemap, &entry, sizeof entry, place) > 0 && (entry >> 56 & 1) != 0;
  };
  byte = 1;
  const long child = syscall(SYS_clone, CLONE_UNTRACED, 0, 0, 0, 0);
  if (child == 0) pause();
  if (child <= 0) return false;
  const bool was_shared = !is_exclusive();
  byte = 2;
  const bool is_own = is_exclusive();
  kill(static_cast<pid_t>(child), SIGKILL);
  waitpid(static_cast<pid_t>(child), nullptr, __WCLONE);
  return was_shared && is_own;
}

inline const char* why_no_twin() {
  int overcommit = 0;
  std::ifstream("/proc/sys/vm/overcommit_memory") >> overcommit;
  return overcommit != 2 && holds_in_child(pagemap_shows_sharing)
             ? nullptr
             : "this system cannot track writes by a fork";
}

inline bool has_vm_flag(const void* address, const std::string& flag) {
  const auto wanted = reinterpret_cast<uintptr_t>(address);
  std::ifstream maps("/proc/self/smaps");
  bool is_inside = false;
  for (std::string line; std::getline(maps, line);) {
    char* rest = nullptr;
    const uintptr_t begin = std::strtoull(line.c_str(), &rest, 16);
    if (*rest == '-') is_inside = begin <= wanted && wanted < std::strtoull(rest + 1, nullptr, 16);
    if (is_inside && line.starts_with("VmFlags:")) return line.find(flag) != std::string::npos;
  }
  return false;
}

inline const char* why_no_huge_pages() {
  constexpr size_t kSize = 4 << 20;
  std::string setting;
  std::getline(std::ifstream("/sys/kernel/mm/transparent_hugepage/enabled"), setting);
  void* memory = mmap(nullptr, kSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  // An emulator accepts the advice, and drops it.
  const bool works = setting.find("[never]") == std::string::npos &&
                     madvise(memory, kSize, MADV_HUGEPAGE) == 0 && has_vm_flag(memory, " hg");
  munmap(memory, kSize);
  return works ? nullptr : "this system has no transparent huge pages";
}

}  // namespace dgcx::probe
