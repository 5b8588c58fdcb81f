#pragma once

#include <optional>
#include <utility>

#include "base/lock_order.h"
#include "base/mapped_vector.h"
#include "gcx/events.h"
#include "gcx/mutator/turns.h"

namespace dgcx::gcx {

inline DGCX_THREAD_LOCAL bool t_in_observer = false;

// Tells each observer once that a collection begins, and once that it has ended, however many
// pauses and false starts lie between.
//
// Needs the turn. A collection that runs without one goes untold.
class Observers {
 public:
  // False without memory.
  bool add(const Observer& observer) { return observers_.push_back(observer); }

  void remove(const Observer& observer) {
    // Blanked, not erased, in case this is a call from one of them.
    std::ranges::replace(observers_, observer, Observer{});
  }

  bool have_heard_begin() const { return !t_has_turn || has_begun_; }

  void tell_begin() {
    tell_end();  // A finalizer has thrown, or is collecting.
    if (t_has_turn && !std::exchange(has_begun_, true)) notify({});
  }

  void note_end(const CollectionEvent& event) {
    if (t_has_turn && std::exchange(has_begun_, false)) untold_end_ = event;
  }

  void tell_end() {
    if (t_has_turn && untold_end_) notify(*std::exchange(untold_end_, std::nullopt));
  }

 private:
  void notify(const CollectionEvent& event) {
    observers_.resize(std::remove(observers_.begin(), observers_.end(), Observer{}) -
                      observers_.begin());
    expect_to_take(Rank::kProgram);
    t_in_observer = true;
    with_cleanup(
        [&, count = observers_.size()] {
          for (size_t i = 0; i < count; ++i) {
            const Observer observer = observers_[i];
            if (observer.notify != nullptr) observer.notify(event, observer);
          }
        },
        [] { t_in_observer = false; });
  }

  MappedVector<Observer> observers_;
  bool has_begun_ = false;
  std::optional<CollectionEvent> untold_end_;
};

}  // namespace dgcx::gcx
