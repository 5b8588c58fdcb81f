// The runtime's own list of threads: its lock, and the changes that dgcx must make to it.
#pragma once

namespace dgcx::druntime {

// These need a layout of the Thread class that has been verified. The lock is recursive.
void lock_thread_list();
void unlock_thread_list();
// In the child of a fork that was made with the lock held. Drops the threads that were not copied,
// and returns whether there were any.
bool drop_threads_lost_in_fork();

// For a thread that is exiting, in case it attached and never detached.
void unlist_this_thread();

}  // namespace dgcx::druntime
