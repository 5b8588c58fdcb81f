// A node starts with the thrown object, and then the unwinder's header, whose first word names
// the language. The padding, and what lies between those and the link to the node before, differ
// by compiler and CPU. So the link is known by what it leads to.

#include "druntime/d/exceptions.h"

#include "arch/linux/readable.h"

namespace dgcx::druntime {
namespace {

constexpr size_t kLongestNode = 12;  // In words.
constexpr size_t kFirstPlaceOfLink = 5;

// "DMD\0D\0\0\0" and "GNUCD\0\0\0".
constexpr uint64_t kDwarfClass = 0x444d'4400'4400'0000;
constexpr uint64_t kGdcClass = 0x474e'5543'4400'0000;

// The number of words before the unwinder's header, or 0 if this is no node.
DGCX_READS_ANY_MEMORY size_t start_of_header(uintptr_t node) {
  if (node % kWordSize != 0 || !arch::is_readable(node, kLongestNode * kWordSize)) return 0;
  for (const size_t index : {1, 2}) {
    const uintptr_t word = pointer_to<const AnyWord>(node)[index];
    if (word == kDwarfClass || word == kGdcClass) return index;
  }
  return 0;
}

DGCX_READS_ANY_MEMORY uintptr_t node_before(uintptr_t node) {
  for (size_t index = kFirstPlaceOfLink; index < kLongestNode; ++index) {
    const uintptr_t word = pointer_to<const AnyWord>(node)[index];
    if (word != node && start_of_header(word) != 0) return word;
  }
  return 0;
}

}  // namespace

void scan_exceptions(const void* latest, RangeVisitor visit) {
  // Nodes that have been freed could form a ring. A second walker at half the pace finds that.
  uintptr_t laggard = address_of(latest);
  size_t steps = 0;
  for (uintptr_t node = laggard; const size_t header = start_of_header(node);) {
    visit(node, node + header * kWordSize);
    node = node_before(node);
    if (++steps % 2 == 0) laggard = node_before(laggard);
    if (node == laggard) return;
  }
}

}  // namespace dgcx::druntime
