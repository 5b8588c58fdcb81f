// Compares every run with the first, which is on stock.
#pragma once

#include <vector>

#include "cli/diff/difference.h"
#include "cli/diff/runner.h"

namespace dgcx::cli {

enum class Collector : uint8_t { kStock, kDgcx };

// In rising order of weight.
enum class Verdict : uint8_t {
  kSame,
  kInconclusive,  // The runs on stock disagree, so those on dgcx prove nothing.
  kDifferent,
};

// One thing that is compared. `Detail` describes how a run departs from the first.
template <typename Detail>
struct Aspect {
  struct Departures {
    size_t count = 0;
    size_t first_run = 0;  // From 1.
    Detail first{};
  };

  Departures stock;
  Departures dgcx;

  Verdict verdict() const {
    if (stock.count != 0) return Verdict::kInconclusive;
    return dgcx.count != 0 ? Verdict::kDifferent : Verdict::kSame;
  }
};

struct Findings {
  // Of the first run.
  size_t output_bytes = 0;
  size_t error_bytes = 0;
  std::string first_error_line;

  std::vector<Measurement> stock_runs;
  std::vector<Measurement> dgcx_runs;
  Aspect<Ending> ending;
  Aspect<Difference> output;
  std::optional<Aspect<Difference>> errors;  // None if they are ignored.

  Verdict verdict() const;
  const Ending& first_ending() const { return stock_runs.front().ending; }
  bool first_run_complained() const { return first_ending() != Ending() && error_bytes != 0; }
};

class Comparison {
 public:
  Comparison(Run first, bool ignore_errors);

  void add(Collector collector, const Run& run);
  const Findings& findings() const { return findings_; }

 private:
  Run first_;
  Findings findings_;
};

}  // namespace dgcx::cli
