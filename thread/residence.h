// dgcx may be linked into a plugin, and its threads and callbacks point into its code. So while a
// host is using it, it holds a reference that keeps dlclose() from unloading it. Afterwards it can
// go, and takes its threads and callbacks with it. The heap stays mapped.
#pragma once

namespace dgcx::thread {

void pin_code();
// The host has shut down.
void unpin_code();
// Whether the code may be unloaded while the process lives on.
bool is_unpinned();
// For a thread that cannot be dismissed.
void pin_code_for_good();

}  // namespace dgcx::thread
