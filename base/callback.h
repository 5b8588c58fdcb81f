#pragma once

namespace dgcx {

// A call to be made later. Unlike a FunctionRef, it may be stored.
struct Callback {
  void (*function)(void* owner) = nullptr;
  void* owner = nullptr;

  template <auto kMethod, typename Owner>
  static constexpr Callback to(Owner& owner) {
    return {[](void* self) { (static_cast<Owner*>(self)->*kMethod)(); }, &owner};
  }

  void operator()() const { function(owner); }
};

}  // namespace dgcx
