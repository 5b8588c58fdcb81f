// What this system allows, found out with none of dgcx's code. A test that asked dgcx whether to
// skip would pass when dgcx was broken. Each function returns the reason to skip, or null.
#pragma once

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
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
  const int faults = static_cast<int>(syscall(SYS_userfaultfd, kUserModeOnly));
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

// The needs are those of docs/modes.md.
inline const char* why_no_tracking() {
  utsname system{};
  uname(&system);
  const pid_t child = fork();  // A seccomp filter may kill it.
  if (child == 0)
    _exit(kernel_reports_a_write() && syscall(SYS_close_range, 3, ~0U, 0) == 0 ? 0 : 1);
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) != child) std::abort();
  const bool works = status == 0 && strverscmp(system.release, "6.8.10") >= 0;
  return works ? nullptr : "this system cannot track writes";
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
