#pragma once

#include "gcx/mutator/pause.h"
#include "gcx/roots/finalizers.h"
#include "gcx/roots/registrations.h"

namespace dgcx::gcx {

// Every root there is. The marker, the verifier and a snapshot all start from this one list.
class RootSet {
 public:
  struct Scope {
    bool has_threads = true;   // Stacks, registers and TLS.
    bool has_standing = true;  // See StandingRoots.
  };

  constexpr RootSet(const Setup& setup, const Registrations& registrations,
                    const Finalizers& finalizers, const Mutators& mutators)
      : setup_(setup),
        registrations_(registrations),
        finalizers_(finalizers),
        mutators_(mutators) {}

  // Needs Host::hold_roots(). No root is empty.
  void for_each(const Pause& pause, Scope scope, FunctionRef<void(const Root&)> visit) const;

 private:
  const Setup& setup_;
  const Registrations& registrations_;
  const Finalizers& finalizers_;
  const Mutators& mutators_;
};

}  // namespace dgcx::gcx
