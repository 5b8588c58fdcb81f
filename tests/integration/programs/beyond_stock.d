// What dgcx promises and the stock collector does not, or not on every runtime.
import core.atomic;
import core.exception : FinalizeError, OutOfMemoryError;
import core.memory : GC;
import core.stdc.errno;
import core.sys.posix.pthread;
import core.sys.posix.sys.wait : waitpid;
import core.sys.posix.unistd : _exit, fork;
import core.thread;
import support;

__gshared int finalized;
__gshared Node*[] rescued;
shared int running;

class Rescuer
{
    Node* list;
    this() { list = makeList(10); }
    ~this()
    {
        assert(atomicOp!"+="(running, 1) == 1);
        churn(20);
        rescued ~= list;
        atomicOp!"-="(running, 1);
    }
}

class Thrower
{
    ~this() { if (++finalized % 100 == 0) throw new Exception("from a destructor"); }
}

struct Cases
{
static:
    void destructorsAllocateAndKeepWhatTheyRead()
    {
        Thread[] threads;
        foreach (i; 0 .. 3) threads ~= new Thread({ foreach (k; 0 .. 4000) sink = cast(void*) new Rescuer; }).start();
        foreach (thread; threads) thread.join();
        foreach (i; 0 .. 2) { collect(); churn(); }
        assert(rescued.length > 11_900);
        foreach (list; rescued) assert(isIntact(list, 10));
    }

    void destructorsThrow()
    {
        GC.disable();
        new Thread({ foreach (i; 0 .. 550) sink = cast(void*) new Thrower; }).start().join();
        int errors;
        while (throws!FinalizeError({ GC.collect(); })) ++errors;
        assert(errors == 5 && finalized > 540 && finalized <= 550);
        churn();
    }

    void absurdSizesThrow()
    {
        foreach (size; [size_t.max, size_t.max - 16, size_t.max / 2, size_t(1) << 46])
        {
            assert(throws!OutOfMemoryError({ sink = GC.malloc(size); }));
            assert(throws!OutOfMemoryError({ sink = GC.calloc(size, GC.BlkAttr.APPENDABLE); }));
            assert(throws!OutOfMemoryError({ sink = GC.realloc(GC.malloc(100_000), size); }));
            assert(GC.extend(GC.malloc(100_000), size, size) == 0 && GC.reserve(size) == 0);
        }
        assert(isIntact(makeList(100_000), 100_000));
    }

    void aFreedArrayLeavesNoStaleCacheEntry()
    {
        foreach (round; 0 .. 3000)
        {
            ubyte[] array;
            foreach (i; 0 .. 40) array ~= 1;
            GC.free(array.ptr);
            auto successor = cast(ubyte*) GC.malloc(48, GC.BlkAttr.NO_SCAN);
            successor[0 .. 48] = 40;
            auto slice = successor[0 .. 40];
            slice ~= 0;
            assert(successor[40] == 40 && successor[47] == 40);
        }
    }

    // Unlike a slot, the pages of a large block would be the very next to be handed out.
    void aFreedLargeArrayLeavesNoStaleCacheEntry()
    {
        foreach (round; 0 .. 100)
        {
            auto array = new ubyte[100_000];
            array ~= 1;
            GC.free(GC.addrOf(array.ptr));
            auto successor = cast(ubyte*) GC.malloc(100_100, GC.BlkAttr.NO_SCAN);
            successor[0 .. 100] = 7;
            *cast(size_t*) successor = 40;  // Where an array keeps its length.
            auto slice = successor[16 .. 56];
            slice ~= 0;
            assert(successor[56] == 7);
        }
    }

    void aTinyFiberCanCollect()
    {
        // The runtime's own calls are bound lazily, which takes more stack than this fiber has.
        static void body_() { sink = GC.malloc(100); GC.collect(); }
        body_();
        auto live = makeList(1_000_000);  // Enough to start the marking threads from the fiber.
        auto fiber = new Fiber(delegate() { foreach (i; 0 .. 3) body_(); }, 4096);
        fiber.call();
        assert(fiber.state == Fiber.State.TERM && isIntact(live, 1_000_000));
    }

    void foreignThreadsAllocateAndAttach()
    {
        extern (C) static void* foreign(void*)
        {
            sink = GC.malloc(100);
            GC.collect();
            thread_attachThis();
            auto list = makeList(5000);
            churn();
            const intact = isIntact(list, 5000);
            thread_detachThis();
            atomicOp!"+="(running, intact ? 1 : 1000);
            return null;
        }
        foreach (i; 0 .. 20)
        {
            pthread_t thread;
            assert(pthread_create(&thread, null, &foreign, null) == 0);
            while (atomicLoad(running) == i) GC.collect();
            pthread_join(thread, null);
        }
        assert(running == 20);
    }

    void aForkedChildCollects()
    {
        auto live = makeList(1_000_000);
        collect();
        collect();
        const child = fork();
        foreach (i; 0 .. 2) { churn(); collect(); }
        if (child == 0) _exit(isIntact(live, 1_000_000) ? 0 : 1);
        int status = -1;
        assert(waitpid(child, &status, 0) == child && status == 0);
    }

    void allocationKeepsErrno()
    {
        errno = EDOM;
        churn(100_000);
        assert(errno == EDOM);
    }

    void memoryComesBackWhileDisabled()
    {
        GC.disable();
        foreach (i; 0 .. 300_000) GC.free((new ubyte[1000]).ptr);
        assert(GC.stats().usedSize + GC.stats().freeSize < 32 << 20);
    }
}

int main(string[] args) { return runCase!Cases(args); }
