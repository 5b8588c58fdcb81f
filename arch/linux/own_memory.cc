#include "arch/linux/own_memory.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "arch/linux/machine.h"
#include "base/mapping.h"

namespace dgcx::arch {
namespace {

bool leave_descriptor_table() {
  constexpr int kUnshareTable = 1 << 1;
  if (syscall(SYS_close_range, 0, ~0U, kUnshareTable) == 0) return true;
  // Before Linux 5.9.
  if (syscall(SYS_unshare, CLONE_FILES) != 0) return false;
  const size_t slots = ThreadStatus::of(gettid()).descriptor_slots;
  for (size_t descriptor = 0; descriptor < slots; ++descriptor) syscall(SYS_close, descriptor);
  return true;
}

bool read_at(int descriptor, void* into, size_t bytes, size_t offset) {
  return syscall(SYS_pread64, descriptor, into, bytes, offset) == static_cast<long>(bytes);
}

}  // namespace

const char* OwnMemory::open() {
  has_own_table_ = leave_descriptor_table();
  if (!has_own_table_) return "close_range is not allowed";
  pagemap_ = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/pagemap", O_RDONLY);
  if (pagemap_ < 0)
    return errno == ENOENT ? "/proc is not mounted" : "the process may not read its own pagemap";
  memory_ = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/mem", O_RDONLY);
  return nullptr;
}

void OwnMemory::close() {
  close_if_open(pagemap_);
  close_if_open(memory_);
}

bool OwnMemory::describe(uintptr_t address, std::span<uint64_t> entries) const {
  return read_at(pagemap_, entries.data(), entries.size_bytes(),
                 address / os_page_size() * sizeof(uint64_t));
}

bool OwnMemory::read(uintptr_t address, std::span<uintptr_t> words) const {
  return read_at(memory_, words.data(), words.size_bytes(), address);
}

void close_if_open(int& descriptor) {
  if (descriptor >= 0) syscall(SYS_close, std::exchange(descriptor, -1));
}

// The child sends no SIGCHLD and runs no fork handlers.
bool is_fatal_to(FunctionRef<void()> attempt) {
  const int filter = prctl(PR_GET_SECCOMP);
  if (filter == 0 || (filter < 0 && errno == EINVAL)) return false;
  const long child = syscall(SYS_clone, 0, 0, 0, 0, 0);
  if (child == 0) {
    prctl(PR_SET_DUMPABLE, 0);  // No core file.
    attempt();
    syscall(SYS_exit, 0);
  }
  int status = -1;
  return child < 0 || waitpid(child, &status, __WCLONE) != child || status != 0;
}

}  // namespace dgcx::arch
