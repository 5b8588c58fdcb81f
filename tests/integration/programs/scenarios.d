// Programs whose output or surroundings a test examines.
import core.exception : OutOfMemoryError;
import core.memory : GC;
import core.stdc.stdio;
import core.stdc.stdlib : exit, free, malloc;
import core.thread;
import support;

version (ChoosesConservative) extern (C) __gshared string[] rt_options = ["gcopt=gc:conservative profile:1"];

class Noisy
{
    ~this() { printf("finalized\n"); }
}

__gshared Object global;
__gshared void*[20_000] hoard;

struct Cases
{
static:
    void hello() { printf("%d\n", isIntact(makeList(10), 10)); }

    void garbage()
    {
        auto live = makeList(1_000_000);
        churn(300_000);
        assert(isIntact(live, 1_000_000));
    }

    void littleGarbage()
    {
        auto live = makeList(20_000);
        churn(30_000);
        assert(isIntact(live, 20_000));
    }

    void shutdown()
    {
        global = new Noisy;
        new Thread({ foreach (i; 0 .. 100) sink = cast(void*) new Noisy; sink = null; }).start().join();
    }

    void exitWithoutShutdown()
    {
        global = new Noisy;
        exit(7);
    }

    void daemonOutlivesMain()
    {
        auto daemon = new Thread({ for (;;) sink = GC.malloc(100); });
        daemon.isDaemon = true;
        daemon.start();
        churn(50_000);
    }

    void fillTheHeap()
    {
        foreach (size; [1 << 20, 20_000])
        {
            size_t count;
            assert(throws!OutOfMemoryError({ for (;; ++count) hoard[count] = GC.malloc(size, GC.BlkAttr.NO_SCAN); }));
            printf("%zu\n", count * size >> 20);
            hoard[] = null;
        }
        assert(isIntact(makeList(1_000_000), 1_000_000));
    }

    void showMappings()
    {
        sink = GC.malloc(100);
        auto file = fopen("/proc/self/smaps", "r");
        for (int c; (c = fgetc(file)) != EOF;) putchar(c);
    }

    void leaveRoomForMalloc()
    {
        sink = GC.malloc(100);
        auto block = malloc(200 << 20);
        assert(block !is null);
        free(block);
    }
}

int main(string[] args) { return runCase!Cases(args); }
