#include "gcx/roots/registrations.h"

#include "arch/linux/readable.h"
#include "base/message.h"

namespace dgcx::gcx {
namespace {

DGCX_READS_ANY_MEMORY void visit_unaligned_words(uintptr_t begin, uintptr_t end,
                                                 FunctionRef<void(const void*)> visit) {
  using Unaligned [[gnu::may_alias, gnu::aligned(1)]] = const void*;
  for (uintptr_t at = begin; at < end; at += kWordSize) {
    // A last word that sticks out of the range may stick out of its mapping.
    if (at + kWordSize > round_up(end, os_page_size()) && !arch::is_readable(at, kWordSize)) return;
    visit(*reinterpret_cast<const Unaligned*>(at));
  }
}

}  // namespace

bool Registrations::add(Set& set, const void* address, size_t size, Repeats repeats) {
  if (address == nullptr) return true;
  const Locked locked(lock_);
  Registration* known = set.insert(address_of(address), {});
  if (known == nullptr) return false;
  *known = {std::max(known->size, size), repeats == Repeats::kCount ? known->count + 1 : 1};
  return true;
}

void Registrations::remove(Set& set, const void* address) {
  const Locked locked(lock_);
  Registration* known = set.find(address_of(address));
  if (known != nullptr && --known->count == 0) set.erase(address_of(address));
}

bool Registrations::add_root(const void* root, Repeats repeats) {
  return add(roots_, root, 0, repeats);
}

bool Registrations::add_range(const void* begin, size_t size, Repeats repeats) {
  return size == 0 || add(ranges_, begin, size, repeats);
}

void Registrations::remove_root(const void* root) { remove(roots_, root); }
void Registrations::remove_range(const void* begin) { remove(ranges_, begin); }

void Registrations::clear() {
  const Locked locked(lock_);
  roots_.release();
  ranges_.release();
}

int Registrations::for_each(const Set& set, FunctionRef<int(void*, size_t)> visit) {
  for (size_t index = SIZE_MAX;;) {
    Set::Entry entry{};
    {
      const Locked locked(lock_);
      index = std::min(index, set.entries().size());
      if (index == 0) return 0;
      entry = set.entries()[--index];
    }
    if (const int result = visit(pointer_to(entry.key), entry.value.size)) return result;
  }
}

int Registrations::for_each_root(FunctionRef<int(void*)> visit) {
  return for_each(roots_, [&](void* root, size_t /*size*/) { return visit(root); });
}

int Registrations::for_each_range(FunctionRef<int(void*, size_t)> visit) {
  return for_each(ranges_, visit);
}

void Registrations::visit(FunctionRef<void(const void*)> root, RangeVisitor range) const {
  DGCX_CHECK(lock_.is_held());
  for (const Set::Entry& entry : roots_.entries()) root(pointer_to(entry.key));
  for (const Set::Entry& entry : ranges_.entries()) {
    const uintptr_t end = entry.key + entry.value.size;
    const bool is_aligned = entry.key % kWordSize == 0;
    range(entry.key, is_aligned ? round_up(end, kWordSize) : end);
    if (!is_aligned) visit_unaligned_words(entry.key, end, root);
  }
}

}  // namespace dgcx::gcx
