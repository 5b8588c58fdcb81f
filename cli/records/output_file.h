#pragma once

#include <charconv>
#include <concepts>
#include <filesystem>
#include <string>

#include "cli/descriptor.h"

namespace dgcx::cli {

// A file that a report is written to. It takes the place of an old one only once it is whole.
class OutputFile {
 public:
  enum class Readers : uint8_t { kAny, kOwner };

  OutputFile(const std::filesystem::path& path, Readers readers);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  OutputFile& operator<<(std::string_view text) {
    buffer_ += text;
    if (buffer_.size() >= kChunkSize) flush();
    return *this;
  }

  OutputFile& operator<<(std::integral auto number) {
    std::array<char, 24> digits;
    return *this << std::string_view(digits.begin(),
                                     std::to_chars(digits.begin(), digits.end(), number).ptr);
  }

  int descriptor() const { return file_.number(); }
  void commit();

 private:
  void flush();

  std::filesystem::path path_;
  std::string temporary_;  // Empty for a device or a pipe, and once committed.
  Descriptor file_;
  std::string buffer_;
};

// Fails if a report cannot be written there, or would replace a log, a profile or a snapshot.
void check_report_path(const std::filesystem::path& path);

}  // namespace dgcx::cli
