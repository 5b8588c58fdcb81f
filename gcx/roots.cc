#include "gcx/roots.h"

#include "base/message.h"

namespace dgcx::gcx {

bool Roots::add(Set& set, const void* address, size_t size) {
  const Locked locked(lock_);
  return address == nullptr || set.insert(address_of(address), size) != nullptr;
}

bool Roots::add_root(const void* root) { return add(roots_, root, 0); }

bool Roots::add_range(const void* begin, size_t size) {
  return size == 0 || add(ranges_, begin, size);
}

void Roots::remove_root(const void* root) {
  const Locked locked(lock_);
  roots_.erase(address_of(root));
}

void Roots::remove_range(const void* begin) {
  const Locked locked(lock_);
  ranges_.erase(address_of(begin));
}

void Roots::clear() {
  const Locked locked(lock_);
  roots_.release();
  ranges_.release();
}

int Roots::for_each(const Set& set, FunctionRef<int(void*, size_t)> visit) {
  for (size_t index = SIZE_MAX;;) {
    Set::Entry entry{};
    {
      const Locked locked(lock_);
      index = std::min(index, set.entries().size());
      if (index == 0) return 0;
      entry = set.entries()[--index];
    }
    if (const int result = visit(pointer_to(entry.key), entry.value)) return result;
  }
}

int Roots::for_each_root(FunctionRef<int(void*)> visit) {
  return for_each(roots_, [&](void* root, size_t /*size*/) { return visit(root); });
}

int Roots::for_each_range(FunctionRef<int(void*, size_t)> visit) {
  return for_each(ranges_, visit);
}

void Roots::scan(Marker& marker) const {
  DGCX_CHECK(lock_.is_held());
  for (const Set::Entry& root : roots_.entries()) marker.add_root(pointer_to(root.key));
  for (const Set::Entry& range : ranges_.entries())
    marker.add_root_range(range.key, range.key + range.value);
}

}  // namespace dgcx::gcx
