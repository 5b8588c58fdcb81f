#include "cli/diff/difference.h"

#include <algorithm>

namespace dgcx::cli {
namespace {

Excerpt excerpt_at(const Recording& recording, size_t offset, size_t column) {
  constexpr size_t kContext = 40;
  const size_t before = std::min(column - 1, kContext);
  Excerpt excerpt{{}, recording.read(offset - before, before + kContext)};
  if (before < excerpt.text.size()) excerpt.byte = excerpt.text[before];
  if (const size_t end = excerpt.text.find('\n'); end != std::string::npos)
    excerpt.text.resize(end + 1);
  return excerpt;
}

void move_past(Difference& place, std::string_view passed) {
  place.offset += passed.size();
  place.line += std::ranges::count(passed, '\n');
  const size_t last_break = passed.rfind('\n');
  place.column =
      last_break == std::string::npos ? place.column + passed.size() : passed.size() - last_break;
}

}  // namespace

std::optional<Difference> first_difference(const Recording& expected, const Recording& actual) {
  Difference place;
  while (place.offset < std::max(expected.size(), actual.size())) {
    const std::string left = expected.read(place.offset, kChunkSize);
    const std::string right = actual.read(place.offset, kChunkSize);
    if (left == right) {
      move_past(place, left);
      continue;
    }
    move_past(place, {left.begin(), std::ranges::mismatch(left, right).in1});
    place.expected = excerpt_at(expected, place.offset, place.column);
    place.actual = excerpt_at(actual, place.offset, place.column);
    return place;
  }
  return {};
}

}  // namespace dgcx::cli
