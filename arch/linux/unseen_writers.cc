#include "arch/linux/unseen_writers.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include "arch/linux/mappings.h"
#include "arch/linux/proc_path.h"
#include "base/errno_guard.h"

namespace dgcx::arch {
namespace {

constexpr std::string_view kRingName = "anon_inode:[io_uring]";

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

void UnseenWriters::read_mappings(FunctionRef<bool(size_t)> goes_on) {
  size_t count = 0;
  bool has_ring = false;
  const bool has_read_all = for_each_mapping([&](const Mapping& mapping) {
    has_ring |= mapping.name == kRingName;
    return goes_on(++count);
  });
  has_mapped_ring_ = has_ring || (has_mapped_ring_ && !has_read_all);
  if (has_read_all) foreign_bytes_when_read_ = status_.foreign_bytes;
}

const char* UnseenWriters::reason_in_own_thread() const {
  constexpr long kEnterRing = 426;          // io_uring_enter on every CPU, which old headers lack.
  constexpr unsigned kIsRegistered = 0x10;  // IORING_ENTER_REGISTERED_RING
  constexpr int kPlaces = 16;
  // A filter may kill for that call, and without /proc there may be one.
  if (status_.has_seccomp_filter || status_.descriptor_slots == 0) return nullptr;
  const ErrnoGuard errno_guard;
  // The call submits nothing and waits for nothing. An empty place gives EBADF, and a thread that
  // has never used a ring EINVAL.
  for (int place = 0; place < kPlaces; ++place) {
    if (syscall(kEnterRing, place, 0, 0, kIsRegistered, nullptr, 0) == 0) return kHasRing;
    if (errno != EBADF) break;
  }
  return nullptr;
}

const char* UnseenWriters::reason() const {
  if (status_.descriptor_slots == 0) return "/proc is not mounted";
  if (status_.pinned_bytes != 0) return "the program has pinned memory for a device to write to";
  if (has_mapped_ring_) return kHasRing;
  const ErrnoGuard errno_guard;
  for (int descriptor = 0; static_cast<size_t>(descriptor) < status_.descriptor_slots;
       ++descriptor) {
    const long flags = syscall(SYS_fcntl, descriptor, F_GETFL);
    if (flags < 0) continue;
    if ((flags & O_DIRECT) != 0 && (flags & O_ACCMODE) != O_WRONLY)
      return "the program has a file open for reading with O_DIRECT";
    if (is_ring(descriptor, flags)) return kHasRing;
  }
  return nullptr;
}

}  // namespace dgcx::arch
