#include "druntime/d/hooks.h"

#include "druntime/d/gc_object.h"
#include "druntime/d/methods.h"
#include "druntime/d/short_cuts.h"

namespace dgcx::druntime {
namespace {

bool is_done(const void* result) { return result != nullptr; }
bool is_done(Bytes result) { return result.ptr != nullptr; }

// A program may choose another collector, or put a proxy in front of this one, at any time.
[[gnu::always_inline]] inline bool is_collector() {
  return *g_runtime.data<const void*>(Symbol::kInstance) == gc_object();
}

enum class Does : uint8_t { kAll, kSome, kSomeArrays };

template <auto kShortCut, Does kDoes, typename = decltype(kShortCut)>
struct Replacement;

template <auto kShortCut, Does kDoes, typename Result, typename First, typename... Rest>
struct Replacement<kShortCut, kDoes, Result (*)(First, Rest...)> {
  static inline void* original = nullptr;

  [[gnu::noinline]] static Result pass_on(First first, Rest... rest) {
    if constexpr (kDoes == Does::kSomeArrays) g_array_types.learn(first);
    return reinterpret_cast<decltype(kShortCut)>(original)(first, rest...);
  }

  [[gnu::flatten, gnu::noinline]] static Result call(First first, Rest... rest) {
    if (!is_collector()) [[unlikely]]
      return pass_on(first, rest...);
    if constexpr (kDoes == Does::kAll) {
      return kShortCut(first, rest...);
    } else {
      const Result result = kShortCut(first, rest...);
      if (is_done(result)) [[likely]]
        return result;
      return pass_on(first, rest...);
    }
  }

  template <auto kQuicker>
  [[gnu::flatten]] static Result call_after(First first, Rest... rest) {
    if (is_collector()) [[likely]] {
      if (const Result result = kQuicker(first, rest...); is_done(result)) [[likely]]
        return result;
    }
    return call(first, rest...);
  }
};

template <auto kShortCut, Does kDoes>
Hook hook(const char* name) {
  using Chosen = Replacement<kShortCut, kDoes>;
  return {name, reinterpret_cast<const void*>(Chosen::call), &Chosen::original};
}

// Tries a quicker short cut first, which then needs no frame for the other's sake.
template <auto kQuicker, auto kShortCut>
Hook array_hook(const char* name) {
  using Chosen = Replacement<kShortCut, Does::kSomeArrays>;
  return {name, reinterpret_cast<const void*>(Chosen::template call_after<kQuicker>),
          &Chosen::original};
}

}  // namespace

std::span<const Hook> hooks_for(const Identity& runtime) {
  using namespace short_cut;
  using enum Does;
  using enum Fill;
  if (!runtime.has_replaceable_hooks()) return {};
  static constinit std::array<Hook, 20> hooks{};
  hooks = {
      // The runtime's own only pass these on to the collector's methods.
      runtime.collector_owns_metadata() ? hook<gc::malloc_with_metadata, kAll>("gc_malloc")
                                        : hook<gc::malloc, kAll>("gc_malloc"),
      kPassesResultAsArgument ? hook<qalloc_into, kAll>("gc_qalloc")
                              : hook<gc::qalloc, kAll>("gc_qalloc"),
      hook<gc::query, kAll>("gc_query"),
      hook<gc::expand_array_used, kAll>("gc_expandArrayUsed"),
      hook<gc::shrink_array_used, kAll>("gc_shrinkArrayUsed"),

      hook<new_closure, kSome>("_d_allocmemory"),
      hook<new_object<kNone>, kSome>("_d_allocclass"),
      hook<new_object<kInitializer>, kSome>("_d_newclass"),
      hook<new_struct<kNone>, kSome>("_d_newitemU"),
      hook<new_struct<kZeros>, kSome>("_d_newitemT"),
      hook<new_struct<kInitializer>, kSome>("_d_newitemiT"),
      hook<new_array<kNone>, kSomeArrays>("_d_newarrayU"),
      hook<new_array<kZeros>, kSomeArrays>("_d_newarrayT"),
      hook<new_array<kInitializer>, kSomeArrays>("_d_newarrayiT"),
      hook<concatenate, kSomeArrays>("_d_arraycatT"),
      hook<concatenate_many, kSomeArrays>("_d_arraycatnTX"),
      array_hook<append_blanks<lengthen_noted>, append_blanks<lengthen>>("_d_arrayappendcTX"),
      array_hook<append_slice<lengthen_noted>, append_slice<lengthen>>("_d_arrayappendT"),
      hook<set_length<kZeros>, kSomeArrays>("_d_arraysetlengthT"),
      hook<set_length<kInitializer>, kSomeArrays>("_d_arraysetlengthiT"),
  };
  return hooks;
}

}  // namespace dgcx::druntime
