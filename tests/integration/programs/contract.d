// The GC interface, where dgcx and the stock collector must agree. Every case runs on both.
import core.memory : GC;
import core.stdc.stdlib : calloc;
import core.thread : Fiber, Thread;
import support;

alias Attr = GC.BlkAttr;

shared long objectsDestroyed;
__gshared long structsDestroyed, strays;
__gshared Node* inStaticData;
Node* inTls;

class Counted
{
    ~this() { import core.atomic : atomicOp; atomicOp!"+="(objectsDestroyed, 1); }
}

struct Tally
{
    size_t mark = 0x5a5a;
    ~this() { ++(mark == 0x5a5a ? structsDestroyed : strays); }
}

struct BigTally
{
    Tally tally;
    ubyte[40_000] padding;
}

struct Cases
{
static:
    void blocks()
    {
        foreach (size; [1, 16, 17, 256, 2048, 2049, 4096, 40_000, 3_000_000])
        {
            auto p = cast(ubyte*) GC.calloc(size, Attr.NO_SCAN);
            foreach (b; p[0 .. size]) assert(b == 0);
            p[0 .. size] = 1;
            const info = GC.query(p + size - 1);
            assert(info.base == p && info.size >= size && info.attr == Attr.NO_SCAN);
            assert(GC.sizeOf(p) == info.size && GC.addrOf(p + size / 2) == p);
            assert(cast(size_t) p % 16 == 0 && GC.sizeOf(p + 1) == 0);
            GC.free(p + 1);
            assert(GC.addrOf(p) == p);
            GC.free(p);
            static if (__VERSION__ > 2076) assert(GC.addrOf(p) is null);
        }
        for (size_t size = 16; size <= 8192; size *= 2) assert(GC.qalloc(size).size == size);
        int local;
        assert(GC.malloc(0) is null && GC.qalloc(0).base is null);
        assert(GC.addrOf(&local) is null && GC.query(&local).size == 0 && GC.getAttr(&local) == 0);
        GC.free(null);
        GC.free(&local);
    }

    void attributes()
    {
        auto p = GC.malloc(64, Attr.NO_SCAN | Attr.NO_MOVE);
        assert(GC.setAttr(p, Attr.APPENDABLE) == Attr.NO_SCAN);
        assert(GC.clrAttr(p, Attr.NO_SCAN) == (Attr.NO_SCAN | Attr.APPENDABLE));
        assert(GC.getAttr(p) == Attr.APPENDABLE);
        static if (__VERSION__ > 2076) assert(GC.getAttr(p + 16) == 0 && GC.setAttr(p + 16, 2) == 0);
    }

    void shrinkingClearsThePointersPastTheEnd()
    {
        static if (__VERSION__ > 2076) foreach (words; [250, 4096, 20_480])
        {
            auto block = (cast(void**) GC.malloc(words * 8))[0 .. words];
            block[] = block.ptr;
            const kept = words - 96;
            assert(GC.realloc(block.ptr, kept * 8) is block.ptr && block[kept - 1] is block.ptr);
            foreach (word; block[kept .. $])
                assert(word is null);
        }
    }

    void reallocation()
    {
        auto p = cast(ubyte*) GC.realloc(null, 10, Attr.NO_SCAN);
        p[0 .. 10] = 7;
        foreach (size; [12, 100, 5000, 100_000, 120_000, 2_000_000, 50_000, 10])
        {
            p = cast(ubyte*) GC.realloc(p, size);
            assert(GC.sizeOf(p) >= size && GC.getAttr(p) == Attr.NO_SCAN && p[0] == 7 && p[9] == 7);
        }
        static if (__VERSION__ > 2076) assert(GC.realloc(p + 1, 100) is null && p[0] == 7);
        assert(GC.realloc(p, 0) is null);
        assert(GC.reserve(8 << 20) >= 8 << 20);
        auto large = GC.malloc(1 << 20);
        const grown = GC.extend(large, 4096, 65_536);
        assert(grown >= (1 << 20) + 4096 && GC.sizeOf(large) == grown);
        assert(GC.extend(GC.malloc(64), 16, 16) == 0);
    }

    void roots()
    {
        auto outside = cast(Node**) calloc(2, size_t.sizeof);
        GC.addRange(outside, size_t.sizeof);
        // The thread's stack is gone once it has ended.
        new Thread({
            outside[0] = makeList(500, 1);
            GC.addRoot(outside[1] = makeList(500, 2));
            inStaticData = makeList(500, 3);
        }).start().join();
        inTls = makeList(500, 4);
        auto interior = (new int[100_000])[99_999 .. $];
        interior[0] = 5;
        foreach (i; 0 .. 3) { collect(); churn(); }
        assert(isIntact(outside[0], 500, 1) && isIntact(outside[1], 500, 2));
        assert(isIntact(inStaticData, 500, 3) && isIntact(inTls, 500, 4) && interior[0] == 5);
        GC.removeRange(outside);
        GC.removeRoot(outside[1]);
    }

    void arrays()
    {
        int[] a;
        foreach (i; 0 .. 300_000) a ~= i;
        foreach (i, x; a) assert(x == i);
        assert(a[$ .. $].capacity != 0 || a.capacity == a.length);
        auto prefix = a[0 .. 10];
        assert(prefix.capacity == 0);
        prefix ~= -1;
        assert(a[10] == 10);
        auto b = a[0 .. 5];
        b.assumeSafeAppend() ~= -2;
        assert(b.ptr == a.ptr && a[5] == -2);

        foreach (size; [3, 300, 3000, 300_000])
        {
            ubyte[] c;
            const capacity = c.reserve(size);
            const start = c.ptr;
            collect();
            while (c.length < capacity) c ~= 1;
            assert(capacity >= size && c.ptr == start);
        }
        int[4] onStack;
        assert(onStack[].capacity == 0);
        shared(int)[] common;
        foreach (i; 0 .. 5000) common ~= i;
        assert(common[4999] == 4999);
    }

    void freeOfALargeArraysDataIsIgnored()
    {
        foreach (size; [2047, 2500, 4000, 50_000])
        {
            auto a = new ubyte[size];
            a[] = 9;
            GC.free(a.ptr);
            churn();
            assert(GC.addrOf(a.ptr) !is null && a[0] == 9 && a[$ - 1] == 9);
        }
    }

    void associativeArrays()
    {
        Tally[int] withDestructors;
        Node*[int] lists;
        foreach (i; 0 .. 20_000)
        {
            withDestructors[i] = Tally();
            lists[i % 3000] = makeList(3, i);
            if (i % 5000 == 0) { withDestructors = null; collect(); churn(); }
        }
        foreach (key, list; lists) assert(isIntact(list, 3, list.value - 2) && (list.value - 2) % 3000 == key);
    }

    void destructors()
    {
        new Thread({
            foreach (i; 0 .. 1000) sink = cast(void*) new Counted;
            foreach (i; 0 .. 1000) sink = new Tally;
            foreach (i; 0 .. 100) sink = new BigTally;
            foreach (length; [1, 20, 200, 300, 6000]) foreach (i; 0 .. 50) sink = (new Tally[length]).ptr;
            sink = null;
        }).start().join();
        auto kept = new Counted;
        collect();
        enum structs = 1100 + 50 * 6521;
        assert(objectsDestroyed > 990 && objectsDestroyed <= 1000 && strays == 0);
        assert(structsDestroyed > structs - 20_000 && structsDestroyed <= structs);
        sink = cast(void*) kept;
    }

    void runFinalizers()
    {
        auto object = new Counted;
        auto tallies = new Tally[3];
        GC.runFinalizers((cast(void*) typeid(Counted).destructor)[0 .. 1]);
        assert(objectsDestroyed == 1 && structsDestroyed == 0);
        GC.runFinalizers((cast(void*) typeid(Tally).xdtor)[0 .. 1]);
        collect();
        assert(objectsDestroyed == 1 && structsDestroyed == 3);
    }

    void monitors()
    {
        auto object = new Object;
        synchronized (object) assert(GC.getAttr(cast(void*) object) & Attr.FINALIZE);
        foreach (i; 0 .. 20_000) synchronized (new Object) churn(1);
        collect();
    }

    void statistics()
    {
        sink = GC.malloc(1);
        const before = GC.stats();
        auto p = GC.malloc(1 << 20);
        assert(GC.stats().usedSize == before.usedSize + (1 << 20));
        GC.free(p);
        assert(GC.stats().usedSize == before.usedSize && GC.stats().freeSize >= 1 << 20);
        static if (__VERSION__ > 2076)
        {
            const allocated = GC.allocatedInCurrentThread();
            sink = GC.malloc(17);
            assert(GC.allocatedInCurrentThread() == allocated + 32);
            GC.disable();
            const collections = GC.profileStats().numCollections;
            churn(200_000);
            assert(GC.profileStats().numCollections == collections);
            GC.collect();
            GC.enable();
            const after = GC.profileStats();
            assert(after.numCollections == collections + 1 && after.maxPauseTime <= after.totalCollectionTime);
        }
        GC.minimize();
    }

    void threadsAndFibers()
    {
        static void work()
        {
            inTls = makeList(200, 7);
            foreach (round; 0 .. 30)
            {
                auto fiber = new Fiber({
                    auto list = makeList(300, 8);
                    Fiber.yield();
                    assert(isIntact(list, 300, 8));
                });
                fiber.call();
                auto local = makeList(2000, 9);
                churn(1500);
                fiber.call();
                assert(isIntact(local, 2000, 9) && isIntact(inTls, 200, 7));
            }
        }
        Thread[] threads;
        foreach (i; 0 .. 4) threads ~= new Thread(&work).start();
        foreach (i; 0 .. 10) collect();
        foreach (thread; threads) thread.join();
    }
}

int main(string[] args) { return runCase!Cases(args); }
