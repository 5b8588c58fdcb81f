#pragma once

#include <cstdio>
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

// Returns what body() does, or else the status of its failure, which this prints.
template <typename Body>
int report_failures(Body body) {
  try {
    return body();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "dgcx: %s\n", error.what());
    const auto* failure = dynamic_cast<const Failure*>(&error);
    return failure != nullptr ? failure->status() : kUsageStatus;
  }
}

}  // namespace dgcx::cli
