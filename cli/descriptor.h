#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

#include "cli/failure.h"

namespace dgcx::cli {

// How much is read or written at a time.
inline constexpr size_t kChunkSize = size_t{64} << 10;

// Returns the result of a system call, or fails with "cannot ACTION: REASON".
template <typename Result>
Result checked(Result result, std::string_view action) {
  if (result >= 0) return result;
  const char* reason = std::strerror(errno);
  throw Failure(kUsageStatus, "cannot " + std::string(action) + ": " + reason);
}

// Owns a file descriptor. An empty one is -1, which poll() passes over.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (is_open()) close(number_);
  }

  int number() const { return number_; }
  bool is_open() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

struct Pipe {
  Descriptor reader;
  Descriptor writer;
};

inline Pipe make_pipe() {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC), "make a pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

}  // namespace dgcx::cli
