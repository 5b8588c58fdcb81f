#include "gcx/roots/root_set.h"

namespace dgcx::gcx {

void RootSet::for_each(const Pause& pause, Scope scope,
                       FunctionRef<void(const Root&)> visit) const {
  using enum Root::Kind;
  const auto pointers_as = [&](Root::Kind kind) {
    return [&visit, kind](const void* pointer) {
      const uintptr_t word = address_of(pointer);
      visit({kind, {&word, 1}, true});
    };
  };
  // Unaligned ends are rounded inwards.
  const auto ranges_as = [&](Root::Kind kind) {
    return [&visit, kind](uintptr_t begin, uintptr_t end) {
      begin = round_up(begin, kWordSize);
      if (const size_t words = less(end, begin) / kWordSize)
        visit({kind, {pointer_to<const uintptr_t>(begin), words}});
    };
  };

  Host& host = *setup_.host;
  using Large = Registrations::Large;
  if (const std::span words = registrations_.root_words(); scope.has_standing && !words.empty())
    visit({kRegistered, words});
  registrations_.visit_ranges(scope.has_standing ? Large::kIncluded : Large::kLeftOut,
                              pointers_as(kRegistered), ranges_as(kRegisteredRange));
  finalizers_.for_each_root(pointers_as(kFinalizing));
  host.scan_static_roots(ranges_as(kStaticData));
  if (!scope.has_threads) return;
  host.scan_roots(pause.stack_top(), ranges_as(kThread));
  // Rule "whose list". A thread that is attaching allocates before the host can see its stack.
  mutators_.for_each([&](const thread::Member& member, const Mutator& mutator) {
    if (!host.scans(member)) mutator.cache.for_each_latest_block(pointers_as(kAttaching));
  });
}

}  // namespace dgcx::gcx
