#include "gcx/roots/weak_references.h"

#include <utility>

#include "base/message.h"

namespace dgcx::gcx {

WeakReference* WeakReferences::take_spare() {
  if (spare_ == nullptr) {
    constexpr size_t kBatch = 2048;
    auto* batch = static_cast<WeakReference*>(map_memory(kBatch * sizeof(WeakReference)));
    if (batch == nullptr) return nullptr;
    for (WeakReference& fresh : std::span(batch, kBatch))
      fresh.next_ = std::exchange(spare_, &fresh);
  }
  return std::exchange(spare_, spare_->next_);
}

WeakReference* WeakReferences::create(void* target, const void* block) {
  const Locked locked(lock_);
  in_use_.store(true, std::memory_order_relaxed);
  WeakReference** first = block == nullptr ? nullptr : lists_.insert(address_of(block), nullptr);
  WeakReference* reference = block != nullptr && first == nullptr ? nullptr : take_spare();
  if (reference == nullptr) return nullptr;
  reference->target_.store(target, std::memory_order_relaxed);
  reference->block_ = address_of(block);
  reference->previous_ = nullptr;
  reference->next_ = first == nullptr ? nullptr : std::exchange(*first, reference);
  if (reference->next_ != nullptr) reference->next_->previous_ = reference;
  return reference;
}

void WeakReferences::destroy(WeakReference* reference) {
  const Locked locked(lock_);
  if (reference->block_ != 0) {
    WeakReference*& first = *lists_.find(reference->block_);
    (reference->previous_ != nullptr ? reference->previous_->next_ : first) = reference->next_;
    if (reference->next_ != nullptr) reference->next_->previous_ = reference->previous_;
    if (first == nullptr) lists_.erase(reference->block_);
  }
  reference->next_ = std::exchange(spare_, reference);
}

void WeakReferences::clear_listed(const void* block) {
  const Locked locked(lock_);
  if (lists_.find(address_of(block)) != nullptr) clear_list(address_of(block));
}

void WeakReferences::clear_dead(FunctionRef<bool(const void*)> is_live) {
  DGCX_CHECK(lock_.is_held());
  // Backwards, since erasing an entry moves the last one into its place.
  for (size_t index = lists_.entries().size(); index-- != 0;) {
    const uintptr_t block = lists_.entries()[index].key;
    if (!is_live(pointer_to(block))) clear_list(block);
  }
}

void WeakReferences::clear_list(uintptr_t block) {
  for (WeakReference* reference = *lists_.find(block); reference != nullptr;
       reference = reference->next_) {
    reference->clear();
    reference->block_ = 0;
  }
  lists_.erase(block);
}

}  // namespace dgcx::gcx
