#include "arch/linux/write_protection.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <span>
#include <utility>

#include "base/math.h"

namespace dgcx::arch {
namespace {

// From the headers of Linux 6.7, which are newer than some that dgcx is built with.
struct PageRegion {
  uint64_t start, end, categories;
};

struct ScanRequest {
  uint64_t size, flags, start, end, walk_end, vec, vec_len, max_pages;
  uint64_t category_inverted, category_mask, category_anyof_mask, return_mask;
};

constexpr unsigned long kPagemapScan = _IOWR('f', 16, ScanRequest);
constexpr uint64_t kArmMatching = 1 << 0;
constexpr uint64_t kFailUnlessCovered = 1 << 1;  // Or an uncovered page would read as clean.
constexpr uint64_t kPageIsWritten = 1 << 1;
constexpr uint64_t kPageIsPresent = 1 << 3;
constexpr uint64_t kPageIsSharedZero = 1 << 5;
constexpr uint64_t kPageIsHuge = 1 << 6;
constexpr uint64_t kFeatureUnpopulated = 1 << 13;
constexpr uint64_t kFeatureAsync = 1 << 15;
constexpr int kUserModeOnly = 1;
constexpr int kUnshareTable = 1 << 1;

constexpr char kNoUserfaultfd[] = "userfaultfd is not available or not allowed";

// System calls are made directly, since sanitizers and preloaded libraries assume one table.
bool control(int descriptor, unsigned long request, void* argument) {
  return syscall(SYS_ioctl, descriptor, request, argument) == 0;
}

void close_if_open(int& descriptor) {
  if (descriptor >= 0) syscall(SYS_close, std::exchange(descriptor, -1));
}

}  // namespace

bool kernel_keeps_dirty_bits(const char* release) {
  std::array<unsigned, 3> version{};
  sscanf(release, "%u.%u.%u", &version[0], &version[1], &version[2]);
  return version >= std::array{6U, 8U, 10U};
}

const char* WriteProtection::open() {
  utsname system{};
  if (uname(&system) != 0 || !kernel_keeps_dirty_bits(system.release))
    return "the kernel is older than 6.8.10";
  const int filter = prctl(PR_GET_SECCOMP);
  if ((filter > 0 || (filter < 0 && errno != EINVAL)) && is_fatal_to_open())
    return "a seccomp filter forbids a system call that it needs";
  const char* refusal = open_descriptors();
  if (refusal != nullptr) close();
  return refusal;
}

// A filter may kill the process for a call rather than refuse it, so a child tries first. It sends
// no SIGCHLD and runs no fork handlers.
bool WriteProtection::is_fatal_to_open() {
  const long child = syscall(SYS_clone, 0, 0, 0, 0, 0);
  if (child == 0) {
    prctl(PR_SET_DUMPABLE, 0);  // No core file.
    open_descriptors();
    syscall(SYS_exit, 0);
  }
  int status = -1;
  return child < 0 || waitpid(child, &status, __WCLONE) != child || status != 0;
}

const char* WriteProtection::open_descriptors() {
  // Impossible flags find out without making a descriptor in the program's table.
  if (syscall(SYS_userfaultfd, ~0U) != -1 || errno != EINVAL) return kNoUserfaultfd;
  if (syscall(SYS_close_range, 0, ~0U, kUnshareTable) != 0) return "close_range is not allowed";
  faults_ = syscall(SYS_userfaultfd, kUserModeOnly);
  if (faults_ < 0) return kNoUserfaultfd;
  uffdio_api api{.api = UFFD_API, .features = kFeatureAsync | kFeatureUnpopulated, .ioctls = 0};
  if (!control(faults_, UFFDIO_API, &api)) return "the kernel cannot write-protect pages";
  pagemap_ = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/pagemap", O_RDONLY);
  if (pagemap_ < 0)
    return errno == ENOENT ? "/proc is not mounted" : "the process may not read its own pagemap";
  return take_written(0, 0, [](uintptr_t, uintptr_t) {}) ? nullptr : "PAGEMAP_SCAN is not allowed";
}

void WriteProtection::uncover_all() { close_if_open(faults_); }

void WriteProtection::close() {
  uncover_all();
  close_if_open(pagemap_);
}

bool WriteProtection::cover(uintptr_t begin, uintptr_t end) const {
  uffdio_register request{
      .range = {begin, end - begin}, .mode = UFFDIO_REGISTER_MODE_WP, .ioctls = 0};
  return control(faults_, UFFDIO_REGISTER, &request);
}

void WriteProtection::disarm(uintptr_t begin, uintptr_t end) const {
  uffdio_writeprotect request{.range = {begin, end - begin}, .mode = 0};
  control(faults_, UFFDIO_WRITEPROTECT, &request);
}

bool WriteProtection::take_written(uintptr_t begin, uintptr_t end,
                                   FunctionRef<void(uintptr_t, uintptr_t)> visit) const {
  std::array<PageRegion, 512> found;  // With more, the kernel can misreport where it stopped.
  do {
    ScanRequest request{};
    request.size = sizeof request;
    request.flags = kArmMatching | kFailUnlessCovered;
    request.start = begin;
    request.end = end;
    request.vec = address_of(found.data());
    request.vec_len = found.size();
    request.category_mask = request.return_mask = kPageIsWritten;
    const long count = syscall(SYS_ioctl, pagemap_, kPagemapScan, &request);
    if (count < 0) return false;
    for (const PageRegion& region : std::span(found.data(), count)) visit(region.start, region.end);
    begin = request.walk_end;
  } while (begin < end);
  return true;
}

bool WriteProtection::is_full_of_small_pages(uintptr_t begin, uintptr_t end) const {
  PageRegion first{};
  ScanRequest request{};
  request.size = sizeof request;
  request.start = begin;
  request.end = end;
  request.vec = address_of(&first);
  request.vec_len = 1;
  request.category_inverted = kPageIsSharedZero | kPageIsHuge;
  request.category_mask = kPageIsPresent | request.category_inverted;
  request.return_mask = kPageIsPresent;
  return syscall(SYS_ioctl, pagemap_, kPagemapScan, &request) == 1 && first.start == begin &&
         first.end == end;
}

}  // namespace dgcx::arch
