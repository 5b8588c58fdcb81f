#pragma once

#include <array>
#include <climits>
#include <string_view>

namespace dgcx::record {

using Path = std::array<char, PATH_MAX>;

// A file's name as an option gives it, where %p stands for the process id and %% for a percent
// sign.
class FilePattern {
 public:
  // Ties a relative name to the present folder, and one that starts with ~/ to the home folder.
  void set(std::string_view name);
  bool is_set() const { return text_[0] != '\0'; }

  // The name for this process. Each `attempt` after the first gives another, with the process id
  // added. False if it is too long.
  bool expand(unsigned attempt, Path& path) const;

 private:
  Path text_{};
  size_t folder_length_ = 0;  // That part holds no placeholders.
};

}  // namespace dgcx::record
