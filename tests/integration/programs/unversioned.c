// With LIBRARY, a library that is linked without libc, and so names no version of its functions.
int wait_for_another_thread(void);

#ifdef LIBRARY
#include <pthread.h>
#include <stddef.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed;
static int stage;

static void advance_from(int awaited) {
  pthread_mutex_lock(&lock);
  while (stage != awaited) pthread_cond_wait(&changed, &lock);
  ++stage % 4 < 2 ? pthread_cond_signal(&changed) : pthread_cond_broadcast(&changed);
  pthread_mutex_unlock(&lock);
}

static void* take_odd_turns(void* unused) {
  for (int turn = 1; turn < 100; turn += 2) advance_from(turn);
  return unused;
}

int wait_for_another_thread(void) {
  pthread_t other;
  pthread_cond_init(&changed, NULL);
  pthread_create(&other, NULL, take_odd_turns, NULL);
  for (int turn = 0; turn < 100; turn += 2) advance_from(turn);
  return pthread_join(other, NULL) || pthread_cond_destroy(&changed);
}
#else
int main(void) { return wait_for_another_thread(); }
#endif
