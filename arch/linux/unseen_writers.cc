#include "arch/linux/unseen_writers.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include "arch/linux/proc_path.h"
#include "base/errno_guard.h"
#include "base/lines.h"
#include "base/text.h"

namespace dgcx::arch {
namespace {

constexpr std::string_view kRingName = "anon_inode:[io_uring]";
constexpr char kHasRing[] = "the program has an io_uring";

bool is_ring(int descriptor, long flags) {
  // Whatever was opened by name has O_LARGEFILE too. So no file server is asked, which could wait.
  if ((flags & ~O_NONBLOCK) != O_RDWR) return false;
  struct statfs system {};
  if (fstatfs(descriptor, &system) != 0 || system.f_type != ANON_INODE_FS_MAGIC) return false;
  std::array<char, 32> name{};
  return readlink(ProcPath::of_descriptor(descriptor).c_str(), name.data(), name.size() - 1) > 0 &&
         std::string_view(name.data()) == kRingName;
}

}  // namespace

UnseenWriters UnseenWriters::survey(pid_t thread) {
  UnseenWriters found;
  const ProcPath folder = ProcPath::of_thread(thread);
  for_each_line(folder.c_str(), "status", [&](std::string_view line) {
    const std::string_view name = take_until(line, ":");
    line = trim(line);
    const size_t number = parse_count(take_until(line, " ")).value_or(0);
    if (name == "VmPin") found.has_pinned_pages_ = number != 0;
    if (name == "FDSize") found.descriptor_slots_ = number;
  });
  // A ring that is registered with a thread works on after its descriptor is closed.
  for_each_line(folder.c_str(), "maps", [&](std::string_view line) {
    found.has_mapped_ring_ |= line.find(kRingName) != std::string_view::npos;
  });
  return found;
}

const char* UnseenWriters::reason() const {
  if (descriptor_slots_ == 0) return "/proc is not mounted";
  if (has_pinned_pages_) return "the program has pinned memory for a device to write to";
  if (has_mapped_ring_) return kHasRing;
  const ErrnoGuard errno_guard;
  for (int descriptor = 0; static_cast<size_t>(descriptor) < descriptor_slots_; ++descriptor) {
    const long flags = syscall(SYS_fcntl, descriptor, F_GETFL);
    if (flags < 0) continue;
    if ((flags & O_DIRECT) != 0 && (flags & O_ACCMODE) != O_WRONLY)
      return "the program has a file open for reading with O_DIRECT";
    if (is_ring(descriptor, flags)) return kHasRing;
  }
  return nullptr;
}

}  // namespace dgcx::arch
