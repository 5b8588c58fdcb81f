#include "cli/show/printable.h"

#include <cstdint>

namespace dgcx::cli {

std::string printable(std::string_view text) {
  constexpr char kHex[] = "0123456789abcdef";
  std::string shown;
  for (size_t i = 0; i < text.size(); ++i) {
    // The second set of controls is U+0080 to U+009F.
    const bool is_upper_control =
        text[i] == '\xc2' && i + 1 < text.size() && (text[i + 1] & 0xe0) == 0x80;
    const auto byte = static_cast<uint8_t>(text[is_upper_control ? ++i : i]);
    shown += is_upper_control || byte < ' ' || byte == 0x7f
                 ? std::string{'\\', 'x', kHex[byte / 16], kHex[byte % 16]}
                 : std::string(1, text[i]);
  }
  return shown;
}

}  // namespace dgcx::cli
