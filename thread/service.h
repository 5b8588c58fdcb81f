// Every thread of dgcx's own belongs to a service: a few threads that run one function, and sleep
// on one bell while they have nothing to do. How such a thread is started, masked, woken, ended and
// lost in a fork is therefore decided here alone.
#pragma once

#include <pthread.h>

#include <array>

#include "base/bell.h"
#include "base/callback.h"

namespace dgcx::thread {

// One thread at a time manages a service. Its own threads only ask is_ending().
class Service {
 public:
  static constexpr unsigned kMostThreads = 15;

  // The job must return once it finds is_ending() after the bell has rung. It may return sooner.
  constexpr Service(const char* name, Bell& bell, Callback job)
      : name_(name), bell_(bell), job_(job) {}

  // libc takes each thread's static TLS out of its stack.
  static void make_room_for_tls(size_t bytes);

  // Starts threads until there are this many, unless the system refuses or the caller has suspended
  // the others. They have every signal blocked, so the program's handlers never run on them.
  // Returns is_staffed(). Calls malloc.
  bool staff(unsigned threads);

  unsigned size() const { return size_; }
  bool is_staffed() const { return size_ != 0 && !is_ending(); }
  bool is_ending() const { return is_ending_; }

  // Does not wait, so a lock may be held.
  void ask_to_end();
  // Also waits for the threads to end. Calls free.
  void dismiss();

  // In the child of a fork, which has none of the threads.
  void forget();

 private:
  bool start_thread();

  const char* name_;
  Bell& bell_;
  Callback job_;
  std::array<pthread_t, kMostThreads> threads_{};
  unsigned size_ = 0;
  std::atomic<bool> is_ending_{false};  // Sequentially consistent, as the bell is.
};

}  // namespace dgcx::thread
