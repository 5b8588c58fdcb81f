#include "druntime/gcopt.h"

#include <link.h>

#include <cstdio>
#include <cstring>

#include "base/mapping.h"
#include "base/text.h"
#include "druntime/runtime.h"
#include "gcx/statistics.h"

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
};

constexpr ConfigLayout k2076Config{ConfigLayout::kAbsent, 1,   ConfigLayout::kAbsent, 56,
                                   ConfigLayout::kAbsent, kMiB};
constexpr ConfigLayout k2098Config{1, 2, 56, 60, 64, 1};
constexpr ConfigLayout k2113Config{1, 2, 64, 68, 72, 1};

std::byte* config() {
  return g_runtime.data<std::byte>(g_runtime.has_registry() ? Symbol::kConfig : Symbol::kOldConfig);
}

template <typename T>
T& field(size_t offset) {
  return *reinterpret_cast<T*>(config() + offset);
}

const ConfigLayout& layout() {
  if (!g_runtime.has_registry()) return k2076Config;
  // 2.113 put heapSizeLimit, all ones by default, where `parallel` was.
  const auto* defaults = g_runtime.data<const uint64_t>(Symbol::kConfigInitializer);
  return defaults != nullptr && defaults[k2098Config.parallel / kWordSize] == UINT64_MAX
             ? k2113Config
             : k2098Config;
}

bool chooses_collector(String option) {
  const std::string_view text = from_d(option);
  if (!has_prefix(text, "gcopt=")) return false;
  constexpr auto kNone = std::string_view::npos;
  return text.find("=gc:") != kNone || text.find(" gc:") != kNone;
}

// A program that declares rt_options const has it in a read-only segment.
bool is_writable(const void* address) {
  struct Search {
    uintptr_t address;
    bool writable = false;
  } search{address_of(address)};
  const auto inspect = [](dl_phdr_info* object, size_t /*size*/, void* context) {
    auto& search = *static_cast<Search*>(context);
    for (const ElfW(Phdr) & segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      if (search.address - object->dlpi_addr - segment.p_vaddr >= segment.p_memsz) continue;
      if (segment.p_type == PT_GNU_RELRO) return 1;
      if (segment.p_type == PT_LOAD) search.writable = (segment.p_flags & PF_W) != 0;
    }
    return 0;
  };
  return dl_iterate_phdr(inspect, &search) == 0 && search.writable;
}

}  // namespace

String& chosen_collector() { return field<String>(ConfigLayout::kName); }

bool override_compiled_choice(Slice<const String>* rt_options, std::string_view name) {
  constexpr size_t kTextRoom = 64;
  if (rt_options == nullptr) return true;
  const std::span<const String> given(rt_options->ptr, rt_options->length);
  if (std::ranges::none_of(given, chooses_collector)) return true;
  if (!is_writable(rt_options)) return false;
  // Later options win, so add one. It must outlive the runtime.
  auto* extended =
      static_cast<String*>(map_memory(given.size_bytes() + sizeof(String) + kTextRoom));
  if (extended == nullptr) return false;
  String* added = std::ranges::copy(given, extended).out;
  auto* text = reinterpret_cast<char*>(added + 1);
  snprintf(text, kTextRoom, "gcopt=gc:%.*s", static_cast<int>(name.size()), name.data());
  *added = to_d(text);
  *rt_options = {given.size() + 1, extended};
  return true;
}

gcx::Tuning gcopt_tuning() {
  constexpr float kDefaultFactor = 2;
  if (g_runtime.leaves_gcopt_unparsed) {
    g_runtime.function<bool(void*)>(g_runtime.has_registry() ? Symbol::kParseConfig
                                                             : Symbol::kOldParseConfig)(config());
  }
  const ConfigLayout& at = layout();
  const float factor = field<float>(at.heap_size_factor);
  gcx::Tuning tuning{.start_disabled = field<bool>(ConfigLayout::kDisable),
                     .initial_reserve = field<size_t>(ConfigLayout::kInitReserve) * at.reserve_unit,
                     .heap_factor = factor == kDefaultFactor ? 0 : factor};
  if (at.parallel != ConfigLayout::kAbsent) tuning.max_helpers = field<uint32_t>(at.parallel);
  if (at.fork != ConfigLayout::kAbsent) tuning.wants_short_pauses = field<bool>(at.fork);
  return tuning;
}

std::string_view gcopt_cleanup() {
  return layout().cleanup == ConfigLayout::kAbsent ? "collect"
                                                   : from_d(field<String>(layout().cleanup));
}

void print_gcopt_profile() {
  if (field<uint8_t>(layout().profile) == 0) return;
  const gcx::Timings times = gcx::timings();
  const double total = in_milliseconds(times.total_time);
  const double longest = in_milliseconds(times.longest_pause);
  printf("\tNumber of collections:  %zu\n", times.collections);
  printf("\tMax Pause Time:  %.0f milliseconds\n", longest);
  printf("\tGrand total GC time:  %.0f milliseconds\n", total);
  printf("GC summary:%5zu MB,%5zu GC%5.0f ms, Pauses%5.0f ms <%5.0f ms\n",
         gcx::usage().peak_heap / kMiB, times.collections, total,
         in_milliseconds(times.total_pause), longest);
}

}  // namespace dgcx::druntime
