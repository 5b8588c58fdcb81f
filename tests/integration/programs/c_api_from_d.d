import core.memory : GC;
import core.thread : Thread;
import support;

struct Event { int phase; size_t live, reclaimed; ulong pause; }

extern (C)
{
    int dgcx_init();
    int dgcx_attach();
    void* dgcx_weak_create(void*);
    void* dgcx_weak_get(void*);
    void* dgcx_call_blocking(void* function(void*), void*);
    int dgcx_add_callback(void function(const Event*, void*), void*);

    void count(const Event* event, void* counter) { *cast(int*) counter += event.phase; }
    void* identity(void* argument) { return argument; }
}

__gshared void*[100] weak;
__gshared int ends;

int main()
{
    if (dgcx_init() != 0) return 3;
    assert(dgcx_attach() == -1 && dgcx_add_callback(&count, &ends) == 0);
    auto kept = new Object;
    auto toKept = dgcx_weak_create(cast(void*) kept);
    new Thread({ foreach (ref w; weak) w = dgcx_weak_create(cast(void*) new Object); }).start().join();
    collect();
    size_t cleared;
    foreach (w; weak) cleared += dgcx_weak_get(w) is null;
    assert(cleared > 90 && dgcx_weak_get(toKept) is cast(void*) kept && ends == 1);
    assert(dgcx_call_blocking(&identity, &ends) is &ends);
    return 0;
}
