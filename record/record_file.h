// A log, a profile or a snapshot that is being written.
//
// Children inherit the options that name these files. So a file is claimed, and a process takes
// another name if it finds the file locked, or written by any process of its own run. It replaces
// only what an earlier run of dgcx wrote.
//
// Nothing here calls malloc or is a cancellation point. One thread at a time may use a file.
#pragma once

#include <sys/types.h>

#include <optional>

#include "record/file_pattern.h"
#include "record/record_buffer.h"

namespace dgcx::record {

// Makes this process the start of a run, unless it has inherited one. Changes the environment,
// which is safe only before the program has begun.
void join_run();

class RecordFile {
 public:
  enum class Readers : uint8_t { kAny, kOwner };

  // Returns null, or why it cannot. It must be closed.
  const char* try_to_claim(const char* kind, const FilePattern& pattern, Readers readers);
  // As that, but says why on standard error.
  bool claim(const char* kind, const FilePattern& pattern, Readers readers);
  // From one that is claimed, which is left closed.
  void take_over(RecordFile& other);
  // Writes to a descriptor that stays the caller's.
  void borrow(const char* kind, int descriptor);

  bool is_open() const { return kind_ != nullptr; }

  // Begins the first line, to which the caller may add.
  RecordBuffer& begin_header(const char* host);
  // Whether the file has been cut short or moved away since the last flush. Writing then goes on in
  // the file that has its name, after another header.
  bool follow_rotation(const char* host);
  RecordBuffer& buffer() { return buffer_; }
  // Since the header.
  // A collection may have begun before the file did.
  Duration time_of(Duration moment) const { return std::max(moment - start_, Duration{}); }

  // Returns 0 or an error number. An error closes the file, and is reported if that was claimed.
  int flush();
  void close();

  int descriptor() const { return descriptor_; }
  // None unless it is a regular file.
  std::optional<off_t> size() const;
  bool cut_to(off_t size) const;

 private:
  // Returns 0, EEXIST if another process has the file, or the error.
  int claim_path(Readers readers);
  RecordBuffer& write_header(const char* host);
  int open_path(int flags, mode_t mode);
  bool has_descriptor() const;
  int write_buffer();

  const char* kind_ = nullptr;
  Path path_{};  // Empty if the descriptor is borrowed.
  int descriptor_ = 0;
  dev_t device_ = 0;
  ino_t inode_ = 0;
  off_t written_ = 0;
  Duration start_{};
  uint64_t unix_start_ms_ = 0;
  RecordBuffer buffer_;
};

}  // namespace dgcx::record
