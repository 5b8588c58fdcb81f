#include "cli/profile/allocations.h"

#include <cmath>
#include <unordered_map>

#include "cli/symbols/names.h"
#include "record/formats.h"

namespace dgcx::cli {
namespace {

class ProfileReader {
 public:
  explicit ProfileReader(Allocations& result) : result_(result) {}

  void read(const Fields& line) {
    if (line.has("sample")) {
      read_sample(line);
    } else if (line.has("stack")) {
      read_stack(line);
    } else if (line.has("collection")) {
      read_collection(line);
    } else if (line.has("exit_us")) {
      result_.has_exit = true;
      result_.length = line.number("exit_us");
    } else if (!result_.modules.read(line) && !types_.read(line) && !line.has("dgcx")) {
      throw Damage("it is no line of a profile");
    }
  }

  void finish() {
    if (peak_bytes_ <= 1.1 * live_bytes_) result_.peak.reset();
  }

 private:
  struct Sample {
    size_t group;
    Amount amount;
  };

  size_t location_of(uint64_t return_address) {
    const uint64_t address = return_address - 1;  // In the call.
    const Module* module = result_.modules.at(address);
    const auto [known, is_new] =
        locations_.try_emplace({module, address}, result_.locations.size());
    if (is_new) result_.locations.push_back(locate(result_.modules, address));
    return known->second;
  }

  void read_stack(const Fields& line) {
    std::vector<size_t> stack;
    for (const uint64_t frame : line.numbers("frames")) {
      const size_t location = location_of(frame);
      if (!stack.empty() || !result_.locations[location].is_in_dgcx()) stack.push_back(location);
    }
    stacks_[line.number("stack")] = stack;
  }

  void read_sample(const Fields& line) {
    const auto stack = stacks_.find(line.number("at"));
    const double size = line.number("size");
    const double interval = line.number("interval");
    if (stack == stacks_.end()) throw Damage("the sample's stack was never listed");
    if (size == 0 || interval == 0) throw Damage("the sample has no size");
    const uint64_t type = line.number("of");
    const auto [group, is_new] = groups_.try_emplace({stack->first, type}, result_.groups.size());
    if (is_new) result_.groups.push_back({stack->second, types_[type], {}, {}, {}});
    // It stands for as many blocks as one over its chance of being sampled.
    const double blocks = line.number("stride") / -std::expm1(-size / interval);
    const Amount amount{blocks * size, type == record::format::kGrowthInPlace ? 0 : blocks};
    result_.groups[group->second].allocated += amount;
    undecided_[line.number("sample")] = {group->second, amount};
    ++result_.sample_count;
  }

  void read_collection(const Fields& line) {
    const uint64_t covered = line.number("covers");
    for (auto sample = undecided_.lower_bound(covered_samples_);
         sample != undecided_.end() && sample->first < covered; ++sample)
      count_as_live(sample->second, 1);
    covered_samples_ = std::max(covered_samples_, covered);
    for (const uint64_t number : line.numbers("dead")) {
      const auto dead = undecided_.extract(number);
      if (dead && number < covered_samples_) count_as_live(dead.mapped(), -1);
    }
    result_.length = line.number("time_us");
    const std::string kind = line.text("collection");
    result_.last_collection = {result_.length, kind != "minor", kind == "exit"};
    if (kind == "minor" || live_bytes_ <= peak_bytes_) return;
    peak_bytes_ = live_bytes_;
    result_.peak = result_.last_collection;
    for (AllocationGroup& group : result_.groups) group.at_peak = group.live;
  }

  void count_as_live(const Sample& sample, int sign) {
    Amount& live = result_.groups[sample.group].live;
    live += {sign * sample.amount.bytes, sign * sample.amount.blocks};
    live_bytes_ += sign * sample.amount.bytes;
    if (live.bytes < 0.5) live = {};  // Only rounding is left.
  }

  Allocations& result_;
  TypeNames types_;
  std::map<std::pair<const Module*, uint64_t>, size_t> locations_;
  std::unordered_map<uint64_t, std::vector<size_t>> stacks_;
  std::map<std::pair<uint64_t, uint64_t>, size_t> groups_;
  std::map<uint64_t, Sample> undecided_;  // Not found dead.
  uint64_t covered_samples_ = 0;
  double live_bytes_ = 0;
  double peak_bytes_ = 0;
};

}  // namespace

Allocations read_allocations(const std::filesystem::path& path) {
  RecordReader file(path, record::format::kProfile);
  Allocations result;
  result.origin = file.origin();
  ProfileReader reader(result);
  file.read_lines([&](const Fields& line) {
    reader.read(line);
    return true;
  });
  reader.finish();
  return result;
}

}  // namespace dgcx::cli
