#pragma once

#include "base/clock.h"
#include "base/mapped_vector.h"

namespace dgcx::gcx {

struct CollectionEvent {
  enum class Phase : uint8_t { kBegin, kEnd };

  Phase phase = Phase::kBegin;
  // For kEnd:
  size_t live_bytes = 0;
  size_t reclaimed_bytes = 0;
  Duration pause{};
};

// Functions that are told of each collection, on the collecting thread with the world running.
// They may allocate and read statistics, but cannot collect and must not throw.
//
// Needs the collection lock.
class Observers {
 public:
  struct Observer {
    void (*notify)(const CollectionEvent& event, const Observer& self);
    void* function;
    void* context;

    bool operator==(const Observer&) const = default;
  };

  // False without memory.
  bool add(const Observer& observer) { return observers_.push_back(observer); }

  void remove(const Observer& observer) {
    // Blanked, not erased, in case this is a call from one of them.
    std::ranges::replace(observers_, observer, Observer{});
  }

  void notify(const CollectionEvent& event) {
    observers_.resize(std::remove(observers_.begin(), observers_.end(), Observer{}) -
                      observers_.begin());
    const size_t count = observers_.size();
    for (size_t i = 0; i < count; ++i) {
      const Observer observer = observers_[i];
      if (observer.notify != nullptr) observer.notify(event, observer);
    }
  }

 private:
  MappedVector<Observer> observers_;
};

}  // namespace dgcx::gcx
