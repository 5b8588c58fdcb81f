#pragma once

#include <sys/types.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <string_view>

namespace dgcx::arch {

// A path under /proc that holds a number. Not by snprintf(), which needs more stack than a small
// fiber has.
class ProcPath {
 public:
  static ProcPath of_thread(pid_t id, std::string_view file = "") {
    return {"/proc/self/task/", id, file};
  }
  static ProcPath of_descriptor(int descriptor) {
    return {"/proc/thread-self/fd/", descriptor, ""};
  }

  const char* c_str() const { return text_.data(); }

 private:
  ProcPath(std::string_view folder, int number, std::string_view file) {
    char* end =
        std::to_chars(std::ranges::copy(folder, text_.begin()).out, text_.end(), number).ptr;
    std::ranges::copy(file, end);
  }

  std::array<char, 48> text_{};
};

}  // namespace dgcx::arch
