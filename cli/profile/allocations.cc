#include "cli/profile/allocations.h"

#include <cmath>
#include <unordered_map>

#include "cli/show/figures.h"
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
    for (const auto& [number, sample] : undecided_) {
      if (number < covered_samples_) result_.groups[sample.group].live += sample.amount;
    }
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
    if (!is_new) return known->second;
    Location& location = result_.locations.emplace_back(Location{module, address, {}});
    if (module == nullptr) {
      location.functions.push_back({show_address(address), {}});
      return known->second;
    }
    for (const SourceFrame& frame :
         result_.modules.binary_of(*module).frames_at(address - module->bias)) {
      location.functions.push_back(
          {frame.symbol.empty() ? module->name() + "+" + show_address(address - module->bias)
                                : demangle_symbol(frame.symbol),
           frame});
    }
    return known->second;
  }

  bool is_in_dgcx(size_t index) const {
    const Location& location = result_.locations[index];
    const std::string& symbol = location.functions.back().place.symbol;
    return (location.module != nullptr && location.module->name().starts_with("libdgcx.so")) ||
           (symbol.starts_with("_Z") && symbol.find("4dgcx") != std::string::npos);
  }

  void read_stack(const Fields& line) {
    std::vector<size_t> stack;
    for (const uint64_t frame : line.numbers("frames")) {
      const size_t location = location_of(frame);
      if (!stack.empty() || !is_in_dgcx(location)) stack.push_back(location);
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
    if (is_new) result_.groups.push_back({stack->second, types_[type], {}, {}});
    // It stands for as many blocks as one over its chance of being sampled.
    const double blocks = line.number("stride") / -std::expm1(-size / interval);
    const Amount amount{blocks * size, type == record::format::kGrowthInPlace ? 0 : blocks};
    result_.groups[group->second].allocated += amount;
    undecided_[line.number("sample")] = {group->second, amount};
    ++result_.sample_count;
  }

  void read_collection(const Fields& line) {
    for (const uint64_t dead : line.numbers("dead")) undecided_.erase(dead);
    covered_samples_ = line.number("covers");
    result_.length = line.number("time_us");
    const std::string kind = line.text("collection");
    result_.last_collection = {result_.length, kind != "minor", kind == "exit"};
  }

  Allocations& result_;
  TypeNames types_;
  std::map<std::pair<const Module*, uint64_t>, size_t> locations_;
  std::unordered_map<uint64_t, std::vector<size_t>> stacks_;
  std::map<std::pair<uint64_t, uint64_t>, size_t> groups_;
  std::unordered_map<uint64_t, Sample> undecided_;  // Not found dead.
  uint64_t covered_samples_ = 0;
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
