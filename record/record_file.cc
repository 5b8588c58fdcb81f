#include "record/record_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cinttypes>
#include <cstdlib>
#include <cstring>
#include <tuple>
#include <utility>

#include "base/errno_guard.h"
#include "base/lock_order.h"
#include "base/message.h"
#include "base/output.h"
#include "base/text.h"
#include "config.h"
#include "record/formats.h"

namespace dgcx::record {
namespace {

constexpr int kNotARecord = -1;

constinit std::array<char, 24> g_run{};

uint64_t unix_nanoseconds() {
  timespec time{};
  clock_gettime(CLOCK_REALTIME, &time);
  return time.tv_sec * uint64_t{1'000'000'000} + time.tv_nsec;
}

// Returns 0 if the file may be emptied.
int objection_to_replacing(int descriptor) {
  std::array<char, 96> start{};
  const long length = syscall(SYS_pread64, descriptor, start.data(), start.size() - 1, 0);
  if (length <= 0) return length == 0 ? 0 : errno;
  if (!has_prefix(start.data(), format::kMagic)) return kNotARecord;
  return strstr(start.data(), g_run.data()) != nullptr ? EEXIST : 0;
}

// Returns whether the run is new.
bool name_run() {
  const char* inherited = getenv(format::kRunVariable);
  const bool is_new = inherited == nullptr || *inherited == 0;
  is_new ? snprintf(g_run.data(), g_run.size(), "%" PRIx64 "-%x", unix_nanoseconds(), getpid())
         : snprintf(g_run.data(), g_run.size(), "%s", inherited);
  return is_new;
}

}  // namespace

void join_run() {
  if (!name_run()) return;
  expect_to_take(Rank::kMalloc);
  setenv(format::kRunVariable, g_run.data(), 1);
}

const char* RecordFile::try_to_claim(const char* kind, const FilePattern& pattern,
                                     Readers readers) {
  constexpr unsigned kMostAttempts = 1000;
  const ErrnoGuard errno_guard;
  if (g_run[0] == '\0') name_run();
  int error = EEXIST;
  for (unsigned attempt = 0; error == EEXIST && attempt < kMostAttempts; ++attempt)
    error = pattern.expand(attempt, path_) ? claim_path(readers) : ENAMETOOLONG;
  if (error == kNotARecord) return "it would replace a file that dgcx did not write";
  if (error != 0) return describe_error(error);
  kind_ = kind;
  written_ = 0;
  return nullptr;
}

bool RecordFile::claim(const char* kind, const FilePattern& pattern, Readers readers) {
  const char* refusal = try_to_claim(kind, pattern, readers);
  if (refusal != nullptr) message("cannot write the %s: %s: %s", kind, refusal, path_.data());
  return refusal == nullptr;
}

void RecordFile::take_over(RecordFile& other) {
  close();
  *this = other;
  other.kind_ = nullptr;
  other.buffer_ = {};
}

int RecordFile::claim_path(Readers readers) {
  if (const int error = open_path(O_CREAT, readers == Readers::kOwner ? 0600 : 0666)) return error;
  struct stat status {};
  fstat(descriptor_, &status);
  if (!S_ISREG(status.st_mode) || format::standard_stream_of(path_.data()) >= 0) return 0;
  const bool is_locked = flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  int error = is_locked ? EEXIST : objection_to_replacing(descriptor_);
  if (error == 0 && readers == Readers::kOwner) {
    error = status.st_uid != geteuid() ? EACCES : fchmod(descriptor_, 0600) != 0 ? errno : 0;
  }
  if (error == 0 && ftruncate(descriptor_, 0) != 0) error = errno;
  if (error != 0) syscall(SYS_close, descriptor_);
  return error;
}

int RecordFile::open_path(int flags, mode_t mode) {
  // Out of the way of the program, which may count on getting the lowest numbers.
  constexpr int kLowestDescriptor = 200;
  struct stat status {};
  // A reader of its own would keep a pipe from ever breaking.
  flags |= stat(path_.data(), &status) == 0 && !S_ISREG(status.st_mode) ? O_WRONLY : O_RDWR;
  const int stream = format::standard_stream_of(path_.data());
  descriptor_ = stream >= 0 ? fcntl(stream, F_DUPFD_CLOEXEC, 0)
                            : syscall(SYS_openat, AT_FDCWD, path_.data(),
                                      flags | O_APPEND | O_CLOEXEC | O_NOCTTY, mode);
  if (descriptor_ < 0) return errno;
  if (const int moved = fcntl(descriptor_, F_DUPFD_CLOEXEC, kLowestDescriptor); moved >= 0)
    syscall(SYS_close, std::exchange(descriptor_, moved));
  fstat(descriptor_, &status);
  device_ = status.st_dev;
  inode_ = status.st_ino;
  return 0;
}

void RecordFile::borrow(const char* kind, int descriptor) {
  kind_ = kind;
  path_[0] = '\0';
  descriptor_ = descriptor;
}

RecordBuffer& RecordFile::begin_header(const char* host) {
  start_ = now();
  unix_start_ms_ = unix_nanoseconds() / 1'000'000;
  return write_header(host);
}

bool RecordFile::follow_rotation(const char* host) {
  const ErrnoGuard errno_guard;
  struct stat named {};
  const bool exists = stat(path_.data(), &named) == 0;
  if (format::standard_stream_of(path_.data()) >= 0 || (exists && !S_ISREG(named.st_mode)))
    return false;
  if (exists && named.st_dev == device_ && named.st_ino == inode_) {
    if (named.st_size >= written_) return false;
    if (named.st_size != 0) buffer_.put("\n");  // It may have been cut in a line.
    written_ = named.st_size;
  } else {
    // A file that holds anything is another's. Without a new one, the old one serves on.
    const auto before = std::tuple(descriptor_, device_, inode_);
    const bool had_descriptor = has_descriptor();
    if ((exists && named.st_size != 0) || open_path(O_CREAT, 0666) != 0) {
      std::tie(descriptor_, device_, inode_) = before;
      return false;
    }
    if (had_descriptor) syscall(SYS_close, std::get<0>(before));
    flock(descriptor_, LOCK_EX | LOCK_NB);
    written_ = 0;
  }
  write_header(host).add("continued_us", time_of(now())).end_line();
  return true;
}

RecordBuffer& RecordFile::write_header(const char* host) {
  return buffer_.begin_line()
      .add("dgcx", kind_)
      .add("version", format::kVersion)
      .add("run", g_run.data())
      .add("program", program_invocation_short_name)
      .add("pid", getpid())
      .add("unix_ms", unix_start_ms_)
      .add("release", PACKAGE_VERSION)
      .add("host", host);
}

// Programs close descriptors that they do not own, and reuse the numbers.
bool RecordFile::has_descriptor() const {
  struct stat status {};
  return fstat(descriptor_, &status) == 0 && status.st_dev == device_ && status.st_ino == inode_;
}

int RecordFile::write_buffer() {
  if (!buffer_.is_whole()) return ENOMEM;
  if (path_[0] != '\0' && !has_descriptor()) {
    if (const int error = open_path(0, 0)) return error;
    flock(descriptor_, LOCK_EX | LOCK_NB);
  }
  written_ += static_cast<off_t>(buffer_.bytes().size());
  return write_output(descriptor_, buffer_.bytes());
}

int RecordFile::flush() {
  const ErrnoGuard errno_guard;
  const int error = is_open() ? write_buffer() : EBADF;
  buffer_.clear();
  if (error == 0 || !is_open()) return error;
  if (path_[0] != '\0')
    message("the %s ends here: %s: %s", kind_, describe_error(error), path_.data());
  close();
  return error;
}

std::optional<off_t> RecordFile::size() const {
  struct stat status {};
  const bool is_regular = fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode);
  return is_regular ? std::optional(status.st_size) : std::nullopt;
}

bool RecordFile::cut_to(off_t size) const {
  return ftruncate(descriptor_, size) == 0 && syscall(SYS_lseek, descriptor_, size, SEEK_SET) >= 0;
}

void RecordFile::close() {
  const ErrnoGuard errno_guard;
  if (is_open() && path_[0] != '\0' && has_descriptor()) syscall(SYS_close, descriptor_);
  kind_ = nullptr;
  buffer_.release();
}

}  // namespace dgcx::record
