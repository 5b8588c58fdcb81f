// Removes what `dgcx run` put in the environment for this process alone.
//
// These edit the strings in place and do not call setenv(), which shells replace with their own.
// They run before main(), when there is one thread.
#pragma once

namespace dgcx::druntime {

// Whether `dgcx run` would rather have this program exit than run on stock.
bool take_requirement_from_environment();

// With `children=0`, takes this library out of LD_PRELOAD.
void keep_from_children_if_asked();

}  // namespace dgcx::druntime
