// Resident memory, threads and alignment, as a program sees them.
import core.memory : GC;
import core.stdc.stdio;
import core.stdc.string : memset;
import core.sys.posix.dirent;
import core.sys.posix.sys.wait : waitpid;
import core.sys.posix.unistd : _exit, fork, usleep;
import support;

enum MiB = size_t(1) << 20;

size_t statusMiB(const(char)* format)
{
    auto file = fopen("/proc/self/status", "r");
    scope (exit) fclose(file);
    char[256] line;
    size_t kib;
    while (fgets(line.ptr, line.length, file) && sscanf(line.ptr, format, &kib) != 1) {}
    assert(kib != 0);
    return kib >> 10;
}

size_t residentMiB() { return statusMiB("VmRSS: %zu"); }

size_t threadCount()
{
    auto folder = opendir("/proc/self/task");
    scope (exit) closedir(folder);
    size_t count;
    for (auto entry = readdir(folder); entry !is null; entry = readdir(folder))
        count += entry.d_name[0] != '.';
    return count;
}

/// Without allocating. The harness ends a wait that lasts for ever.
void idleUntil(lazy bool condition)
{
    while (!condition)
        usleep(20_000);
}

__gshared ubyte*[200] survivors;

pragma(inline, false) void spike()
{
    GC.disable();
    foreach (i; 0 .. survivors.length * 1024)
    {
        auto block = cast(ubyte*) memset(GC.malloc(1024, GC.BlkAttr.NO_SCAN), 0x5a, 1024);
        if (i % 1024 == 0)
            survivors[i / 1024] = block;
    }
    GC.enable();
    assert(residentMiB() >= 200);
}

void idleUntilReturned()
{
    idleUntil(residentMiB() < 48 && threadCount() == 1);
    foreach (block; survivors)
        assert(block is null || (block[0] == 0x5a && block[1023] == 0x5a));
}

struct Record
{
    Record* spare;
    size_t[14] payload;
}

__gshared Record*[] records;

/// Keeps 300 MiB and replaces it three times, among as much short-lived garbage.
void churnBesideLiveData()
{
    records = new Record*[300 * MiB / (128 + 8)];
    foreach (i; 0 .. 4 * records.length)
    {
        records[i % $] = cast(Record*) GC.malloc(Record.sizeof);
        sink = GC.malloc(64 + i % 3 * 64);
    }
    printf("peak: %zu\n", statusMiB("VmHWM: %zu"));
}

__gshared size_t destroyed;

struct Aligned(size_t alignment, size_t size, bool hasDestructor)
{
    align(alignment) ubyte first = 7;
    ubyte[size - 2] rest;
    ubyte last = 7;
    static if (hasDestructor)
        ~this() { assert(first == 7 && last == 7); ++destroyed; }
}

/// Up to 2.110 the runtime itself puts a large array's data 16 bytes into its block.
enum largestAligned = __VERSION__ >= 2111 ? size_t.max : 2048;

void checkAlignment(T)()
{
    static void check(T[] items)
    {
        sink = items.ptr;
        assert(cast(size_t) sink % T.alignof == 0 || (items.capacity != 0 && GC.query(sink).size > largestAligned), T.stringof);
        foreach (ref item; items)
            assert(item.first == 7 && item.last == 7);
    }
    foreach (i; 0 .. 3)
    {
        // These runtimes name no type for a single struct.
        static if (T.alignof <= 64 || __VERSION__ <= 2100 || __VERSION__ >= 2111)
            check((new T)[0 .. 1]);
        foreach (length; [1, 2, 3, 5, 9, 11, 21, 40, 100, 1000])
            check(new T[length]);
        T[] grown;
        foreach (length; 1 .. 200)
            check(grown ~= T.init);
        const start = grown.ptr;
        grown.length = grown.capacity;
        assert(grown.ptr is start);
        check(grown);
    }
}

struct Cases
{
static:
    void idleAfterSpike()
    {
        spike();
        collect();
        idleUntilReturned();
    }

    void idleAfterFree()
    {
        GC.free(memset(GC.malloc(200 * MiB, GC.BlkAttr.NO_SCAN), 1, 200 * MiB));
        idleUntilReturned();
    }

    void idleInAChild()
    {
        spike();
        collect();
        const child = fork();
        if (child == 0)
        {
            collect();
            idleUntilReturned();
            _exit(0);
        }
        int status;
        assert(waitpid(child, &status, 0) == child && status == 0);
    }

    void small()
    {
        foreach (i; 0 .. 100)
        {
            churn();
            assert(threadCount() == 1);
        }
    }

    void heavy() { churnBesideLiveData(); }

    void aligned()
    {
        static foreach (alignment; [32, 64, 256])
            static foreach (units; [1, 3, 11])
                static foreach (hasDestructor; [false, true])
                    checkAlignment!(Aligned!(alignment, alignment * units, hasDestructor))();
        checkAlignment!(Aligned!(4096, 4096, false))();
        collect();
        assert(destroyed != 0);
    }
}

int main(string[] args) { return runCase!Cases(args); }
