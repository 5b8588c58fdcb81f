// Programs for the log, the profile and snapshots to look at.
module recorded;

import core.memory : GC;
import core.stdc.stdio : fflush, getchar, printf, puts, stdout;
import core.stdc.stdlib : calloc, exit;
import core.sync.semaphore : Semaphore;
import core.sys.posix.fcntl : O_CREAT, O_WRONLY, open;
import core.sys.posix.signal : raise, SIGKILL;
import core.sys.posix.sys.wait : waitpid;
import core.sys.posix.unistd : close, dup2, fork, getpid;
import core.thread : Fiber, Thread;
import core.time : msecs;
import support;

class Kept { long[10] payload; }
class Local { long payload; }
struct Shared { long[3] payload; }
class OnStack { long payload; }
class InFiber { long payload; }
class InWorker { long payload; }
class Rooted { long payload; }
class Ranged { long payload; }
class Dropped { long payload; }
struct Link { Link* next; Shared* end; }
class Box(T) { T value; }
class Slow { ~this() { Thread.sleep(50.msecs); } }

Kept[] hoard;
Local local;
InWorker perThread;
__gshared Link* chain;
__gshared Object[] assorted;
__gshared void*[3] arrays;
__gshared Shared[string] table;
__gshared Fiber fiber;

pragma(inline, true) Kept makeKept()
{
    return new Kept; // The leak.
}

pragma(inline, false) void leak(size_t count)
{
    foreach (i; 0 .. count)
    {
        hoard ~= makeKept();
        foreach (j; 0 .. 20)
            sink = (new ubyte[1000]).ptr; // The garbage.
    }
    sink = null;
}

void announceAndWait()
{
    puts("ready");
    fflush(stdout);
    getchar();
}

pragma(inline, false) void plantRoots()
{
    local = new Local;
    chain = new Link(null, new Shared);
    foreach (i; 0 .. 999)
        chain = new Link(chain);
    GC.addRoot(cast(void*) new Rooted);
    auto range = cast(Ranged*) calloc(4, size_t.sizeof);
    GC.addRange(range, 4 * size_t.sizeof);
    range[2] = new Ranged;
    foreach (i; 0 .. 1000)
        sink = cast(void*) new Dropped;
    sink = null;
    assorted = [new Box!string, new Box!(int[4])];
    arrays[0] = (new int[100]).ptr;
    arrays[1] = (new Shared*[50]).ptr;
    arrays[2] = (new double[3][20]).ptr;
    table["key"] = Shared();
    fiber = new Fiber({
        InFiber[1] held = [new InFiber];
        // GDC saves every register in the Fiber, so leave another block's address in those.
        sink = cast(void*) new Dropped;
        sink = held.ptr;
        Fiber.yield();
    });
    fiber.call();
}

struct Cases
{
static:
    void leaks() { leak(20_000); }
    void leaksAndExits() { leak(20_000); exit(3); }
    void leaksAndDies() { leak(20_000); raise(SIGKILL); }
    void leaksAndWaits() { leak(20_000); announceAndWait(); }
    void small() { leak(300); }
    void wide() { foreach (i; 0 .. 600_000) hoard ~= new Kept; }

    void disabled()
    {
        GC.disable();
        leak(300);
    }

    void freesByHand()
    {
        foreach (i; 0 .. 2000)
            GC.free(GC.malloc(10_000));
    }

    void slowDestructor()
    {
        foreach (i; 0 .. 3)
            sink = cast(void*) new Slow;
        sink = null;
        collect();
    }

    void idles()
    {
        auto started = new Semaphore;
        auto worker = new Thread({
            perThread = new InWorker;
            started.notify();
            Thread.sleep(1_000_000.msecs);
        });
        worker.isDaemon = true;
        worker.start();
        started.wait();
        plantRoots();
        OnStack[1] held = [new OnStack];
        sink = held.ptr;
        scrubStack();
        announceAndWait();
        sink = cast(void*) held[0];
    }

    // Checks its data while snapshots and collections come at any moment.
    void busy()
    {
        __gshared bool stop;
        Thread[2] workers;
        foreach (ref worker; workers)
            worker = new Thread({
                while (!stop)
                {
                    auto list = makeList(2000, 5);
                    churn(300);
                    assert(isIntact(list, 2000, 5));
                }
            }).start();
        announceAndWait();
        stop = true;
    }

    // The child goes on as a daemon would.
    void forks()
    {
        leak(300);
        if (const child = fork())
        {
            int status;
            waitpid(child, &status, 0);
            return leak(300);
        }
        leak(600);
        printf("%d ", getpid());
        announceAndWait();
    }

    void reusesDescriptors()
    {
        leak(300);
        foreach (number; 3 .. 300)
            close(number);
        const own = open("own", O_CREAT | O_WRONLY, 0x180);
        foreach (number; own + 1 .. 300)
            dup2(own, number);
        GC.collect();
        announceAndWait();
    }
}

int main(string[] args) { return runCase!Cases(args); }
