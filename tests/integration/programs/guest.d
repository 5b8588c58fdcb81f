// What a process can set or observe, and memory that follows what is really used.
import core.memory : GC;
import core.stdc.stdio;
import core.stdc.stdlib : malloc;
import core.stdc.string : memset;
import core.sync.barrier : Barrier;
import core.sys.posix.dirent;
import core.sys.posix.pthread;
import core.sys.posix.sys.mman;
import core.sys.posix.sys.resource;
import core.thread;
import support;

enum MiB = size_t(1) << 20;
extern (C) int sched_getaffinity(int, size_t, void*);
extern (C) int sched_setaffinity(int, size_t, const void*);
extern (C) int sched_getscheduler(int);
extern (C) int sched_setscheduler(int, int, const int*);

// libc takes this out of the stack of every new thread.
version (BigTls) ubyte[244 << 10] scratch;

size_t statusMiB(const(char)* format)
{
    auto file = fopen("/proc/self/status", "r");
    scope (exit) fclose(file);
    char[256] line;
    size_t kib = size_t.max;
    while (fgets(line.ptr, line.length, file) && sscanf(line.ptr, format, &kib) != 1) {}
    assert(kib != size_t.max);
    return kib >> 10;
}

size_t peakMiB() { return statusMiB("VmHWM: %zu"); }

int[] threadIds()
{
    auto folder = opendir("/proc/self/task");
    scope (exit) closedir(folder);
    int[] ids;
    for (auto entry = readdir(folder); entry !is null; entry = readdir(folder))
    {
        int id;
        if (sscanf(entry.d_name.ptr, "%d", &id) == 1) ids ~= id;
    }
    return ids;
}

struct Node { Node* other; size_t value; }
__gshared Node*[] nodes;
__gshared void* sink;
__gshared void*[100] blocks;
__gshared Barrier everyone;
ubyte[] reply;

// Large enough for every kind of the collector's threads.
void churnAGraph()
{
    nodes = new Node*[3_000_000];
    foreach (i, ref node; nodes) node = new Node(i ? nodes[i * 2_654_435_761 % 1_000_003 % i] : null, i);
    foreach (i; 0 .. 6_000_000) sink = new Node;
    GC.collect();
    foreach (i, node; nodes) assert(node.value == i);
}

// One block stays, above all the others.
pragma(inline, false) void spike()
{
    foreach (ref block; blocks) block = memset(GC.malloc(4 * MiB, GC.BlkAttr.NO_SCAN), 1, 4 * MiB);
    blocks[0 .. $ - 1] = null;
}

void spikeAndGiveBack()
{
    spike();
    collect();
    GC.minimize();
}

void limit(int resource, size_t bytes)
{
    const cap = rlimit(bytes, bytes);
    assert(setrlimit(resource, &cap) == 0);
}

void shareALimit(int resource)
{
    limit(resource, 600 * MiB);
    spikeAndGiveBack();
    assert((sink = malloc(400 * MiB)) !is null);
    new Thread({ sink = GC.malloc(100 * MiB); }).start().join();
}

void inThreads(uint count, void function() job)
{
    everyone = new Barrier(count);
    foreach (_; 0 .. count) new Thread(job, 128 << 10).start();
    thread_joinAll();
}

struct Cases
{
static:
    void graph()
    {
        version (BigTls) scratch[threadIds[0] % $] = 1;
        churnAGraph();
        printf("threads: %zu\n", threadIds.length);
    }

    void graphInASmallFiber() { new Fiber(&churnAGraph, 8 << 10).call(); }
    void collectionInASmallFiber() { new Fiber(function { GC.collect(); }, 4 << 10).call(); }

    void graphInAPinnedThread()
    {
        enum batch = 3;
        ulong[16] all, each;
        assert(sched_getaffinity(0, all.sizeof, &all) == 0);
        new Thread({
            // The first CPU of the process's.
            auto one = all;
            bool isFound;
            foreach (ref word; one) { word = isFound ? 0 : word & -word; isFound |= word != 0; }
            int priority;
            assert(sched_setaffinity(0, one.sizeof, &one) == 0 && sched_setscheduler(0, batch, &priority) == 0);
            churnAGraph();
        }).start().join();
        size_t alike;
        foreach (id; threadIds)
        {
            if (sched_getaffinity(id, each.sizeof, &each) != 0) continue; // It has ended.
            alike += each == all && sched_getscheduler(id) == 0;
        }
        printf("ordinary threads: %zu\n", alike);
    }

    void addressLimit() { shareALimit(RLIMIT_AS); }
    void dataLimit() { shareALimit(RLIMIT_DATA); }

    void locked()
    {
        if (mlockall(MCL_CURRENT | MCL_FUTURE) != 0) return cast(void) puts("not allowed");
        spikeAndGiveBack();
        assert(statusMiB("VmRSS: %zu") < 60 && statusMiB("VmLck: %zu") < 80);
    }

    void graphInAHole()
    {
        spikeAndGiveBack();
        churnAGraph();
    }

    void staleRange()
    {
        spike();
        sink = GC.malloc(16 * MiB);
        GC.addRange(sink + 8 * MiB, 64);
        GC.free(sink);
        GC.minimize();
        GC.collect();
    }

    void reserved()
    {
        auto buffers = new char[][2000];
        foreach (ref buffer; buffers) { buffer.reserve(256 << 10); buffer ~= "hello"; }
        foreach (round; 0 .. 3)
            foreach (ref block; blocks) block = GC.malloc(MiB);
        assert(peakMiB < 40);
    }

    void sliding()
    {
        long[] queue;
        ubyte[] stream;
        foreach (i; 0 .. 20_000_000)
        {
            queue ~= i;
            if (queue.length > 5000) queue = queue[1 .. $];
            if (i % 500 != 0) continue;
            stream.length += 4096;
            if (stream.length > 100_000) stream = stream[4096 .. $];
        }
        assert(queue[0] == 20_000_000 - 5000 && peakMiB < 30);
    }

    void freed()
    {
        nodes = new Node*[2_000_000];
        GC.collect();
        foreach (_; 0 .. 10_000) GC.free(GC.addrOf(sink = new ubyte[100_000].ptr));
        assert(peakMiB < 32);
    }

    void copies()
    {
        nodes = new Node*[4_000_000];
        foreach (ref node; nodes) node = new Node;
        foreach (_; 0 .. 20) nodes = nodes.dup;
        assert(peakMiB < 200);
    }

    void sleepingPool()
    {
        inThreads(300, { foreach (size; 1 .. 1000) reply = new ubyte[3 * size]; everyone.wait(); });
        assert(peakMiB < 50);
    }

    void slowWorkers()
    {
        inThreads(200, { foreach (_; 0 .. 10) { reply = new ubyte[128 << 10]; Thread.sleep(100.msecs); } });
        assert(peakMiB < 150);
    }
}

int main(string[] args) { return runCase!Cases(args); }
