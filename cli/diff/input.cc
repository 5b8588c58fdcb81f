#include "cli/diff/input.h"

#include <sys/stat.h>

namespace dgcx::cli {
namespace {

// Keeps dgcx's own files off the numbers of closed standard streams. Like a closed stream, the
// stand-in refuses writes and is not inherited.
void occupy_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0)
      checked(open("/dev/null", O_RDONLY | O_CLOEXEC), "open /dev/null");
  }
}

}  // namespace

RepeatedInput::RepeatedInput() {
  struct stat status {};
  const bool is_open = fstat(STDIN_FILENO, &status) == 0;
  occupy_closed_streams();
  if (!is_open) return;
  if (S_ISREG(status.st_mode)) file_start_ = lseek(STDIN_FILENO, 0, SEEK_CUR);
  if (file_start_ < 0) recording_.emplace();
}

Descriptor RepeatedInput::begin_run() {
  if (file_start_ >= 0)
    checked(lseek(STDIN_FILENO, file_start_, SEEK_SET), "rewind standard input");
  if (!recording_) return {};
  Pipe pipe = make_pipe();
  pipe_ = std::move(pipe.writer);
  checked(fcntl(pipe_.number(), F_SETFL, O_NONBLOCK), "set up a pipe");
  replayed_ = 0;
  close_if_exhausted();
  return std::move(pipe.reader);
}

pollfd RepeatedInput::awaited() const {
  if (!pipe_.is_open()) return {-1, 0, 0};
  if (replayed_ < recording_->size()) return {pipe_.number(), POLLOUT, 0};
  return {STDIN_FILENO, POLLIN, 0};
}

void RepeatedInput::feed() {
  if (replayed_ < recording_->size()) {
    replay_more();
  } else {
    record_more();
  }
  close_if_exhausted();
}

void RepeatedInput::record_more() {
  std::array<char, kChunkSize> bytes;
  const ssize_t count = read(STDIN_FILENO, bytes.data(), bytes.size());
  if (count < 0 && errno == EAGAIN) return;
  // A background job gets EIO from its terminal, and nohup leaves a stream that gives EBADF.
  has_ended_ = count == 0 || (count < 0 && (errno == EIO || errno == EBADF));
  if (has_ended_) return;
  recording_->append({bytes.data(), static_cast<size_t>(checked(count, "read standard input"))});
}

void RepeatedInput::replay_more() {
  const std::string bytes = recording_->read(replayed_, kChunkSize);
  const ssize_t count = write(pipe_.number(), bytes.data(), bytes.size());
  if (count < 0 && errno == EPIPE) return end_run();
  if (count < 0 && errno == EAGAIN) return;
  replayed_ += checked(count, "write to the program");
}

void RepeatedInput::close_if_exhausted() {
  if (has_ended_ && replayed_ == recording_->size()) end_run();
}

}  // namespace dgcx::cli
