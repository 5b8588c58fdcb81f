#include "druntime/d/gcopt.h"

#include <link.h>
#include <sys/mman.h>

#include <algorithm>
#include <cfloat>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "base/errno_guard.h"
#include "base/lock_order.h"
#include "base/mapping.h"
#include "base/message.h"
#include "base/text.h"
#include "druntime/d/runtime.h"

namespace dgcx::druntime {
namespace {

// Offsets into core.gc.config.Config.
struct ConfigLayout {
  static constexpr size_t kDisable = 0;
  static constexpr size_t kName = 8;
  static constexpr size_t kInitReserve = 24;
  static constexpr size_t kAbsent = SIZE_MAX;

  size_t fork;
  size_t profile;
  size_t parallel;
  size_t heap_size_factor;
  size_t cleanup;
  size_t reserve_unit;
  size_t heap_size_limit = kAbsent;
};

constexpr ConfigLayout k2076Config{ConfigLayout::kAbsent, 1,   ConfigLayout::kAbsent, 56,
                                   ConfigLayout::kAbsent, kMiB};
constexpr ConfigLayout k2098Config{1, 2, 56, 60, kCleanupOffset, 1};
constexpr ConfigLayout k2113Config{1, 2, 64, 68, kCleanupOffsetSince2113, 1, 56};

std::byte* config() {
  return g_runtime.data<std::byte>(g_runtime.has_registry() ? Symbol::kConfig : Symbol::kOldConfig);
}

template <typename T>
T& field(size_t offset) {
  return *reinterpret_cast<T*>(config() + offset);
}

const ConfigLayout& layout() {
  if (!g_runtime.has_registry()) return k2076Config;
  return g_runtime.generation < Generation::k2113 ? k2098Config : k2113Config;
}

size_t length_of_float(std::string_view text) {
  const ErrnoGuard errno_guard;
  std::array<char, 64> copy{};
  std::copy_n(text.data(), std::min(text.size(), copy.size() - 1), copy.data());
  char* end = nullptr;
  strtof(copy.data(), &end);
  return end - copy.data();
}

// How much of `text` the runtime takes as the value of this key. The next key may follow at once,
// and only a space ends a word.
size_t length_of_value(std::string_view key, std::string_view text) {
  if (key == "disable" || key == "fork") return 1;
  if (key == "heapSizeFactor") return length_of_float(text);
  const bool is_word = key == "gc" || g_runtime.has_registry();
  return std::min(is_word ? text.find(' ') : text.find_first_not_of("0123456789"), text.size());
}

// Visits the value of each `gc` key in one entry of rt_options.
void for_each_choice(String option, FunctionRef<void(std::string_view)> visit) {
  std::string_view text = from_d(option);
  if (take_until(text, "=") != "gcopt") return;
  for (;;) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\n\v\f\r"), text.size()));
    const std::string_view key(text.data(), std::min(text.find_first_of(":= "), text.size()));
    text.remove_prefix(key.size());
    if (key == "help") continue;
    if (text.size() < 2 || text[0] == ' ') return;
    text.remove_prefix(1);
    const size_t length = length_of_value(key, text);
    if (length == 0) return;
    if (key == "gc") visit({text.data(), length});
    text.remove_prefix(length);
  }
}

// Writes the entry to `out`, with `name` for each choice.
String with_choice(String option, std::string_view name, char* out) {
  const char* from = option.ptr;
  char* end = out;
  for_each_choice(option, [&](std::string_view choice) {
    end = std::ranges::copy(name, std::copy(from, choice.data(), end)).out;
    from = choice.data() + choice.size();
  });
  return to_d({out, std::copy(from, option.ptr + option.length, end)});
}

// As the loader left the page, in the form that mprotect takes.
int protection_of(uintptr_t address) {
  struct Search {
    uintptr_t address;
    int protection = PROT_READ | PROT_WRITE;
  } search{address};
  const auto inspect = [](dl_phdr_info* object, size_t /*size*/, void* context) {
    auto& search = *static_cast<Search*>(context);
    for (const ElfW(Phdr) & segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      const uintptr_t begin = object->dlpi_addr + segment.p_vaddr;
      const uintptr_t end = begin + segment.p_memsz;
      if (search.address < begin || search.address >= end) continue;
      if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) == 0)
        search.protection = PROT_READ | ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
      if (segment.p_type == PT_GNU_RELRO && search.address < round_down(end, os_page_size()))
        search.protection = PROT_READ;
    }
    return 0;
  };
  dl_iterate_phdr(inspect, &search);
  return search.protection;
}

// A program that declares rt_options const has it in a read-only segment.
bool overwrite(const String*& pointer, const String* value) {
  const uintptr_t page = round_down(address_of(&pointer), os_page_size());
  const int protection = protection_of(address_of(&pointer));
  const bool is_read_only = (protection & PROT_WRITE) == 0;
  if (is_read_only && !protect_pages(page, os_page_size(), protection | PROT_WRITE)) return false;
  pointer = value;
  if (is_read_only) protect_pages(page, os_page_size(), protection);
  return true;
}

}  // namespace

String& chosen_collector() { return field<String>(ConfigLayout::kName); }

bool override_compiled_choice(Slice<const String>* rt_options, std::string_view name) {
  if (rt_options == nullptr) return true;
  const std::span<const String> given(rt_options->ptr, rt_options->length);
  size_t size = given.size_bytes();
  bool chooses_another = false;
  for (const String option : given) {
    size += option.length + 1;
    for_each_choice(option, [&](std::string_view choice) {
      size += name.size();
      chooses_another |= choice != name;
    });
  }
  if (!chooses_another) return true;
  // Each choice is replaced where it stands, since the runtime reads nothing after a mistake. The
  // copy must outlive the runtime.
  auto* copy = static_cast<String*>(map_memory(size));
  if (copy == nullptr) return false;
  auto* text = reinterpret_cast<char*>(copy + given.size());
  for (size_t i = 0; i < given.size(); ++i) {
    copy[i] = with_choice(given[i], name, text);
    text += copy[i].length + 1;  // The runtime calls sscanf, which needs a zero at the end.
  }
  return overwrite(rt_options->ptr, copy);
}

gcx::Tuning gcopt_tuning() {
  constexpr float kDefaultFactor = 2;
  if (g_runtime.leaves_gcopt_unparsed) {
    g_runtime.function<bool(void*)>(g_runtime.has_registry() ? Symbol::kParseConfig
                                                             : Symbol::kOldParseConfig)(config());
  }
  const ConfigLayout& at = layout();
  // Up to 1, the runtime's collector lets the heap grow as little as it can.
  const float factor = std::clamp(field<float>(at.heap_size_factor), 1.0F, FLT_MAX);
  gcx::Tuning tuning{.start_disabled = field<bool>(ConfigLayout::kDisable),
                     .initial_reserve = field<size_t>(ConfigLayout::kInitReserve) * at.reserve_unit,
                     .heap_factor = factor == kDefaultFactor ? 0 : factor};
  if (at.parallel != ConfigLayout::kAbsent) tuning.max_helpers = field<uint32_t>(at.parallel);
  if (at.fork != ConfigLayout::kAbsent) tuning.wants_short_pauses = field<bool>(at.fork);
  if (at.heap_size_limit != ConfigLayout::kAbsent)
    tuning.heap_limit = field<size_t>(at.heap_size_limit);
  return tuning;
}

std::string_view gcopt_cleanup() {
  if (layout().cleanup == ConfigLayout::kAbsent) return "collect";
  const std::string_view method = from_d(field<String>(layout().cleanup));
  if (method == "none" || method == "collect" || method == "finalize") return method;
  message("gcopt has no cleanup:%.*s, so nothing is cleaned up", static_cast<int>(method.size()),
          method.data());
  return "none";
}

bool gcopt_asks_for_profile() { return field<uint8_t>(layout().profile) != 0; }

}  // namespace dgcx::druntime
