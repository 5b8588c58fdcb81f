// The main thread leaves by pthread_exit, as that of a C host may, and another ends after it.
import core.memory : GC;
import core.stdc.stdio : printf;
import core.sys.posix.pthread;
import core.thread : thread_attachThis, thread_detachThis;

struct Node { Node* next; long[3] values; }
__gshared Node*[] nodes;
__gshared pthread_t mainThread;

void build()
{
    nodes = new Node*[750_000];
    foreach (ref node; nodes) node = new Node;
    GC.collect();
}

extern (C) void* goOn(void*)
{
    pthread_join(mainThread, null);
    thread_attachThis();
    build();
    printf("last\n"); // Only an exit() on a thread of the program's flushes this.
    thread_detachThis();
    return null;
}

extern (C) int rt_init();

// No D frame with a handler may lie under pthread_exit.
extern (C) int main()
{
    rt_init();
    build();
    mainThread = pthread_self();
    pthread_t other;
    pthread_create(&other, null, &goOn, null);
    thread_detachThis();
    pthread_exit(null);
    return 1;
}
