#include "cli/heap/root_names.h"

#include <algorithm>

#include "cli/show/figures.h"
#include "cli/symbols/call_site.h"
#include "cli/symbols/names.h"

namespace dgcx::cli {

using record::format::Item;

bool RootNames::read(const Fields& line) {
  if (line.has("stack")) {
    frames_[line.number("stack")] = line.numbers("frames");
    return true;
  }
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

// The outermost that is the program's own, or empty. Schedulers start all of their fibers alike.
const std::string& RootNames::function_of(const std::vector<uint64_t>& frames) {
  const auto [known, is_new] = functions_.try_emplace(frames);
  for (auto frame = frames.begin(); is_new && frame != frames.end(); ++frame) {
    const Location location = locate(modules_, *frame - 1);
    const Module* module = location.module;
    // A pointer to a function is no return address.
    const Binary::Symbol* symbol =
        module == nullptr ? nullptr : modules_.binary_of(*module).symbol_at(*frame - module->bias);
    if (symbol == nullptr || symbol->address == *frame - module->bias || location.is_in_libc() ||
        location.is_in_dgcx())
      continue;
    for (auto function = location.functions.rbegin(); function != location.functions.rend();
         ++function) {
      if (!location.is_library(*function) && !function->name.starts_with("vibe.") &&
          !function->name.starts_with("eventcore."))
        return known->second = function->name;
    }
  }
  return known->second;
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
  if (const auto frames = frames_.find(range.end); frames != frames_.end()) {
    if (const std::string& function = function_of(frames->second); !function.empty())
      return {function, range.begin, true, true};
  }
  return {"the stack that ends at " + show_address(range.end), range.begin, true};
}

}  // namespace dgcx::cli
