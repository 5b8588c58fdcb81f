#include "cli/diff/recording.h"

#include <algorithm>
#include <cstdlib>

namespace dgcx::cli {

Recording::Recording() {
  const char* chosen = std::getenv("TMPDIR");
  const std::string folder = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  action_ = "keep the program's input and output in " + folder + " (TMPDIR)";
  file_ = Descriptor(open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
  if (file_.is_open()) return;
  // Not every file system has O_TMPFILE.
  std::string path = folder + "/dgcx-XXXXXX";
  file_ = Descriptor(checked(mkostemp(path.data(), O_CLOEXEC), action_));
  unlink(path.c_str());
}

void Recording::append(std::string_view bytes) {
  while (!bytes.empty()) {
    const size_t written = checked(write(file_.number(), bytes.data(), bytes.size()), action_);
    bytes.remove_prefix(written);
    size_ += written;
  }
}

std::string Recording::read(size_t offset, size_t length) const {
  std::string bytes(std::min(length, size_ - std::min(offset, size_)), '\0');
  bytes.resize(checked(pread(file_.number(), bytes.data(), bytes.size(), offset), action_));
  return bytes;
}

std::string Recording::line_at(size_t offset) const {
  constexpr size_t kLongestLine = 512;
  const std::string text = read(offset, kLongestLine);
  return text.substr(0, text.find('\n'));
}

std::optional<size_t> Recording::find(std::string_view text) const {
  for (size_t from = 0; from < size_; from += kChunkSize) {
    const size_t at = read(from, kChunkSize + text.size()).find(text);
    if (at != std::string::npos) return from + at;
  }
  return {};
}

}  // namespace dgcx::cli
