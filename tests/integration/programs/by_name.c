// Several threads call gc_malloc and the thread_* functions by name, with no runtime. TANGO selects
// that ABI.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

struct delegate {
  void* context;
  void (*function)(void* context, char* first, char* second);
};

void gc_init(void);
void gc_collect(void);
void thread_init(void);
void thread_attachThis(void);
void thread_detachThis(void);
void thread_suspendAll(void);
void thread_resumeAll(void);

#ifdef TANGO
struct pointer_map {
  size_t length;
  size_t* bits;
};
void* gc_malloc(size_t size, unsigned attrs, struct pointer_map map);
void thread_scanAll(struct delegate scan, void* stack_top);
bool thread_needLock(void);
#define ALLOCATE(size) gc_malloc(size, 0, (struct pointer_map){0})
#define SCAN(delegate) thread_scanAll(delegate, NULL)
#define RANGE_PARAMETERS char *high, char *low
#else
void* gc_malloc(size_t size, unsigned attrs, void* type);
void thread_scanAll(struct delegate scan);
#define ALLOCATE(size) gc_malloc(size, 0, NULL)
#define SCAN(delegate) thread_scanAll(delegate)
#define RANGE_PARAMETERS char *low, char *high
#endif

enum { kThreads = 3, kLength = 2000 };

struct node {
  struct node* next;
  int value;
};

static atomic_bool stop;
static atomic_long progress;
static _Atomic(char*) locals[kThreads];

static void* work(void* slot) {
  char local = 0;
  thread_attachThis();
  *(_Atomic(char*)*)slot = &local;
  while (!stop) {
    struct node* list = NULL;
    for (int i = 0; i < kLength; ++i) {
      struct node* node = ALLOCATE(sizeof *node);
      *node = (struct node){list, i};
      list = node;
    }
    for (int i = kLength; i-- > 0; list = list->next) assert(list->value == i);
    ++progress;
  }
  if (slot != locals) thread_detachThis();
  *(_Atomic(char*)*)slot = NULL;
  return NULL;
}

static void note_locals(void* seen, RANGE_PARAMETERS) {
  assert(low <= high);
  for (int i = 0; i < kThreads; ++i) *(int*)seen |= (low <= locals[i] && locals[i] < high) << i;
}

int main(void) {
  gc_init();
  thread_init();
#ifdef TANGO
  assert(!thread_needLock());
#endif
  pthread_t threads[kThreads];
  for (int i = 0; i < kThreads; ++i) pthread_create(&threads[i], NULL, work, &locals[i]);
  for (int i = 0; i < kThreads; ++i) {
    while (locals[i] == NULL) sched_yield();
  }
  for (int round = 0; round < 100; ++round) {
    for (const long before = progress; progress == before;) sched_yield();
    thread_suspendAll();
    thread_suspendAll();
    const long frozen = progress;
    thread_resumeAll();
    int seen = 0;
    SCAN(((struct delegate){&seen, note_locals}));
    gc_collect();
    assert(seen == (1 << kThreads) - 1 && progress == frozen);
    thread_resumeAll();
  }
  stop = true;
  for (int i = 0; i < kThreads; ++i) pthread_join(threads[i], NULL);
  gc_collect();
#ifdef TANGO
  assert(thread_needLock());
#endif
  return 0;
}
