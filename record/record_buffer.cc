#include "record/record_buffer.h"

#include <array>
#include <bit>
#include <charconv>

namespace dgcx::record {
namespace {

// Of the character that the text starts with, or 0 if that is not UTF-8.
size_t character_length(std::string_view text) {
  constexpr std::array<char32_t, 5> kLeast = {0, 0, 0x80, 0x800, 0x10000};
  const size_t length = std::countl_one(static_cast<uint8_t>(text[0]));
  if (length == 0) return 1;
  if (length == 1 || length > std::min<size_t>(4, text.size())) return 0;
  char32_t code = text[0] & 0x7f >> length;
  for (size_t i = 1; i < length; ++i) {
    if ((text[i] & 0xc0) != 0x80) return 0;
    code = code << 6 | (text[i] & 0x3f);
  }
  return code >= kLeast[length] && code <= 0x10ffff && (code & ~0x7ffU) != 0xd800 ? length : 0;
}

}  // namespace

RecordBuffer& RecordBuffer::put_key(const char* key) {
  if (!bytes().ends_with('{') && !bytes().ends_with('[')) put(",");
  return key == nullptr ? *this : put("\"").put(key).put("\":");
}

RecordBuffer& RecordBuffer::add(const char* key, uint64_t number) {
  std::array<char, 20> digits;
  return put_key(key).put(
      {digits.begin(), std::to_chars(digits.begin(), digits.end(), number).ptr});
}

RecordBuffer& RecordBuffer::add(const char* key, std::string_view text) {
  constexpr char kHex[] = "0123456789abcdef";
  put_key(key).put("\"");
  while (!text.empty()) {
    const size_t length = character_length(text);
    const auto first = static_cast<uint8_t>(text[0]);
    if (length == 0) {
      put("\\ufffd");
    } else if (first < ' ') {
      put("\\u00").put({&kHex[first / 16], 1}).put({&kHex[first % 16], 1});
    } else {
      put(first == '"' || first == '\\' ? "\\" : "").put({text.data(), length});
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return put("\"");
}

}  // namespace dgcx::record
