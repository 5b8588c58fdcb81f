#pragma once

namespace dgcx::druntime {

// Adopts the runtime that was linked or loaded with this library, if there is one. Only the first
// call does anything.
void start_up();

}  // namespace dgcx::druntime
