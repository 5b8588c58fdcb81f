#include "arch/linux/write_protection.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <span>

#include "base/lines.h"
#include "base/math.h"
#include "base/text.h"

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
constexpr unsigned long kNewFromDevice = _IO(0xaa, 0);

bool control(int descriptor, unsigned long request, void* argument) {
  return syscall(SYS_ioctl, descriptor, request, argument) == 0;
}

// The device comes first, since no filter forbids it where it is offered.
int open_userfaultfd() {
  int device = syscall(SYS_openat, AT_FDCWD, "/dev/userfaultfd", O_RDWR);
  const int faults = device < 0 ? -1 : syscall(SYS_ioctl, device, kNewFromDevice, kUserModeOnly);
  close_if_open(device);
  return faults >= 0 ? faults : syscall(SYS_userfaultfd, kUserModeOnly);
}

bool this_kernel_keeps_dirty_bits() {
  utsname system{};
  if (uname(&system) == 0 && kernel_keeps_dirty_bits(system.release)) return true;
  bool keeps = false;
  for_each_line("/proc", "version_signature",
                [&](std::string_view line) { keeps = signature_keeps_dirty_bits(line); });
  return keeps;
}

}  // namespace

bool kernel_keeps_dirty_bits(std::string_view release) {
  std::array<size_t, 3> version{};
  for (size_t& number : version) number = parse_count(take_until(release, ".-+_~")).value_or(0);
  return version >= std::array<size_t, 3>{6, 8, 10};
}

bool signature_keeps_dirty_bits(std::string_view signature) {
  signature.remove_prefix(signature.rfind(' ') + 1);
  return kernel_keeps_dirty_bits(signature);
}

const char* WriteProtection::open() {
  if (!this_kernel_keeps_dirty_bits()) return "the kernel is older than 6.8.10";
  if (is_fatal_to([this] { open_descriptors(); }))
    return "a seccomp filter forbids a system call that it needs";
  return open_descriptors();
}

const char* WriteProtection::open_descriptors() {
  // A process that may not read its page map must still try each call that could kill it.
  const char* refusal = memory_.open();
  if (memory_.has_own_table()) faults_ = open_userfaultfd();
  if (memory_.has_own_table() && faults_ < 0) return "userfaultfd is not available or not allowed";
  if (refusal != nullptr) return refusal;
  uffdio_api api{.api = UFFD_API, .features = kFeatureAsync | kFeatureUnpopulated, .ioctls = 0};
  if (!control(faults_, UFFDIO_API, &api)) return "the kernel cannot write-protect pages";
  return take_written(0, 0, [](uintptr_t, uintptr_t) {}) ? nullptr : "PAGEMAP_SCAN is not allowed";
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
    const long count = syscall(SYS_ioctl, memory_.pagemap(), kPagemapScan, &request);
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
  return syscall(SYS_ioctl, memory_.pagemap(), kPagemapScan, &request) == 1 &&
         first.start == begin && first.end == end;
}

}  // namespace dgcx::arch
