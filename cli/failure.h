#pragma once

#include <stdexcept>
#include <string>

namespace dgcx::cli {

// The exit statuses of dgcx's own failures follow env(1), so that they stand apart from a
// program's.
inline constexpr int kUsageStatus = 125;
inline constexpr int kNotFoundStatus = 127;

// Ends the command with a message that names the cause and, where there is one, the remedy.
class Failure : public std::runtime_error {
 public:
  Failure(int status, const std::string& text) : std::runtime_error(text), status_(status) {}

  int status() const { return status_; }

 private:
  int status_;
};

}  // namespace dgcx::cli
