#include "druntime/d/rt_options.h"

#include <algorithm>
#include <cstdlib>
#include <span>

#include "base/errno_guard.h"
#include "base/mapping.h"
#include "base/text.h"
#include "druntime/d/gcopt.h"
#include "druntime/d/runtime.h"
#include "thread/loaded_objects.h"

namespace dgcx::druntime {
namespace {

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

// Visits the value of each `gc` key in one entry of rt_options, unless dgcx answers to it.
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
    if (key == "gc" && !is_precise_choice({text.data(), length})) visit({text.data(), length});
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

}  // namespace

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
  // A program that declares rt_options const has it in a read-only segment.
  return thread::with_page_writable(address_of(&rt_options->ptr), [&] { rt_options->ptr = copy; });
}

}  // namespace dgcx::druntime
