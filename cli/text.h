// Figures and names as a report shows them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace dgcx::cli {

// "512 B", "1.50 MiB".
std::string show_bytes(double bytes);
// "35 us", "1.20 ms", "12.0 s".
std::string show_time(double microseconds);
// "12.5%". A whole of 0 gives 0%.
std::string show_share(double part, double whole);
// "1,234,567".
std::string show_count(uint64_t count);
// "1 block", "2 blocks".
std::string show_count(uint64_t count, std::string_view noun);
std::string show_address(uint64_t address);

// With control characters spelled out, so that a name from a program cannot drive the terminal.
std::string printable(std::string_view text);

// Indented, printable and in columns. `alignment` has 'l' or 'r' for each.
using Row = std::vector<std::string>;
std::string show_table(const std::vector<Row>& rows, std::string_view alignment);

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
