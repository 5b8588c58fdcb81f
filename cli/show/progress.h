#pragma once

#include <cstdint>
#include <string>

namespace dgcx::cli {

// One line on standard error that shows how far a long step has come, if that is a terminal.
class Progress {
 public:
  Progress(std::string label, uint64_t total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void update(uint64_t done) {
    if (done >= next_) show(done);
  }

 private:
  void show(uint64_t done);

  std::string label_;
  uint64_t total_;
  uint64_t next_;
  bool is_shown_ = false;
};

}  // namespace dgcx::cli
