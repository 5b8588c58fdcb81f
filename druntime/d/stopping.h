// Stops the threads on the runtime's own list (rule "whose list").
//
// Where the layout of its Thread class is one that has been verified, dgcx's stopper walks the
// list, and leaves each stack's top where the runtime's thread_scanAll() looks for it. Elsewhere
// the runtime stops its threads itself.
#pragma once

#include "druntime/d/runtime_thread.h"
#include "thread/stopper.h"

namespace dgcx::druntime {

bool uses_own_stopper();

// Gate closed.
void stop_runtime_threads();
void resume_runtime_threads();

// These need the world stopped.
bool is_stopped(pthread_t thread);

// Calls visit(RuntimeThread, const Whereabouts&) for each thread that dgcx has stopped.
template <typename Visit>
void for_each_stopped(Visit visit) {
  RuntimeThread::for_each([&](RuntimeThread listed) {
    if (const thread::Whereabouts* whereabouts = thread::whereabouts_of(listed.handle()))
      visit(listed, *whereabouts);
  });
}

}  // namespace dgcx::druntime
