#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cli/descriptor.h"

namespace dgcx::cli {

// A stream of any length, kept in a file in TMPDIR. The file has no name, so it goes away however
// this process ends.
class Recording {
 public:
  Recording();

  size_t size() const { return size_; }
  void append(std::string_view bytes);

  // The part of the range that exists.
  std::string read(size_t offset, size_t length) const;
  // From `offset` to the end of its line, cut short if that is far.
  std::string line_at(size_t offset) const;
  std::optional<size_t> find(std::string_view text) const;

 private:
  std::string action_;
  Descriptor file_;
  size_t size_ = 0;
};

}  // namespace dgcx::cli
