#include "cli/symbols/modules.h"

#include <algorithm>
#include <iostream>

#include "cli/show/printable.h"

namespace dgcx::cli {

bool Modules::read(const Fields& line) {
  if (!line.has("module")) return false;
  const Module listed{line.text("module"),
                      line.has("build_id") ? line.numbers("build_id") : std::vector<uint64_t>(),
                      line.number("bias"),
                      line.number("begin"),
                      line.number("end"),
                      line.number_or("tls_number", 0),
                      line.number_or("tls_size", 0)};
  const auto known = std::ranges::find(modules_, listed);
  const Module* module = known != modules_.end() ? &*known : &modules_.emplace_back(listed);
  std::erase(latest_last_, module);
  latest_last_.push_back(module);
  return true;
}

const Module* Modules::at(uint64_t address) const {
  const auto found = std::find_if(
      latest_last_.rbegin(), latest_last_.rend(),
      [&](const Module* module) { return module->begin <= address && address < module->end; });
  return found == latest_last_.rend() ? nullptr : *found;
}

Binary& Modules::binary_of(const Module& module) {
  const auto [entry, is_new] = binaries_.try_emplace(&module, module.path);
  Binary& binary = entry->second;
  if (is_new && (!binary.is_readable() || binary.build_id() != module.build_id)) {
    std::cerr << "dgcx: names from " << printable(module.path) << " are left out, since it "
              << (binary.is_readable() ? "has been rebuilt" : "cannot be read") << "\n";
    binary = Binary("");
  }
  return binary;
}

}  // namespace dgcx::cli
