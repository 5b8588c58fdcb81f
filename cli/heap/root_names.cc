#include "cli/heap/root_names.h"

#include <algorithm>

#include "cli/show/figures.h"
#include "cli/symbols/names.h"

namespace dgcx::cli {

using record::format::Item;

bool RootNames::read(const Fields& line) {
  if (!line.has("thread")) return modules_.read(line);
  const uint64_t id = line.number("thread");
  const std::string thread = id == pid_ ? "the main thread" : "thread " + std::to_string(id);
  stacks_[line.number("stack_end")] = thread;
  if (line.has("registers")) registers_[line.number("registers")] = thread;
  for (const Fields& block : line.objects("tls")) {
    const auto module =
        std::ranges::find(modules_.all(), block.number("number"), &Module::tls_number);
    if (module == modules_.all().end())
      throw Damage("the thread has storage for an unknown module");
    thread_locals_[block.number("begin")] = {&*module, thread};
  }
  return true;
}

const std::string& RootNames::demangled(std::string_view symbol) {
  const auto [known, is_new] = demangled_.try_emplace(symbol);
  if (is_new) known->second = demangle_symbol(std::string(symbol));
  return known->second;
}

std::optional<RootName> RootNames::name_thread_local(uint64_t address) {
  auto after = thread_locals_.upper_bound(address);
  if (after == thread_locals_.begin()) return {};
  const auto& [begin, storage] = *--after;
  if (address - begin >= storage.module->tls_size) return {};
  const Binary::Symbol* symbol =
      modules_.binary_of(*storage.module).thread_local_at(address - begin);
  if (symbol == nullptr)
    return {
        {"the thread-local data of " + storage.module->name() + " in " + storage.thread, begin}};
  return {
      {"the global " + demangled(symbol->name) + " of " + storage.thread, begin + symbol->address}};
}

RootName RootNames::name_of(const RootRange& range, uint64_t address) {
  if (range.kind == Item::kRegisteredRoot) return {"a root from GC.addRoot", 0};
  if (const std::optional<RootName> name = name_thread_local(address)) return *name;
  if (const Module* module = modules_.at(address)) {
    const Binary::Symbol* symbol = modules_.binary_of(*module).symbol_at(address - module->bias);
    if (symbol == nullptr) return {"the static data of " + module->name(), module->bias};
    return {"the global " + demangled(symbol->name), module->bias + symbol->address};
  }
  if (range.kind == Item::kRange) {
    return {"a range from GC.addRange, of " + show_bytes(range.end - range.begin) + " at " +
                show_address(range.begin),
            range.begin};
  }
  if (const auto thread = stacks_.find(range.end); thread != stacks_.end())
    return {"the stack of " + thread->second, range.begin, true};
  if (const auto thread = registers_.find(range.begin); thread != registers_.end())
    return {"the registers of " + thread->second, range.begin, true};
  return {"the stack that ends at " + show_address(range.end), range.begin, true};
}

}  // namespace dgcx::cli
