#pragma once

namespace dgcx::druntime {

// Makes the loaded objects call dgcx's hooks in place of the adopted runtime's. From a constructor.
//
// To define those names would clash with a static runtime, and capture C libraries' own. So it is
// the callers' import slots that change, and only if each name leads to a shared runtime's own
// function. A library that is loaded later goes on calling that, which is as right.
void rebind_hooks();

}  // namespace dgcx::druntime
