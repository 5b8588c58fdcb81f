// Programs that are right on the stock collector, and lean on what it does at particular moments.
import core.atomic;
import core.memory : GC;
import core.stdc.stdlib : calloc;
import core.sys.posix.signal : sigaltstack, stack_t;
import core.sys.posix.sys.mman;
import core.sys.posix.sys.wait : waitpid;
import core.sys.posix.unistd : _exit, usleep;
import core.thread;
import support;

extern (C) int _Fork();

int main(string[] args) { return runCase!Cases(args); }

T[] unscanned(T)(size_t count) { return (cast(T*) calloc(count, T.sizeof))[0 .. count]; }

/// Allocates until a collection has come by itself.
void awaitCollection(scope void delegate() allocate)
{
    static class Canary
    {
        static __gshared size_t deaths;
        ~this() { ++deaths; }
    }

    for (size_t i, before = Canary.deaths; Canary.deaths == before; ++i)
    {
        if (i % 1000 == 0) sink = cast(void*) new Canary;
        allocate();
    }
}

void onTwoThreads(void delegate() work)
{
    auto other = new Thread(work).start();
    work();
    other.join();
}

/// Clears its slot in a table that nothing scans.
class Entry
{
    shared(size_t)* slot;
    shared bool isClosed;

    this(shared(size_t)* slot) { atomicStore(*(this.slot = slot), cast(size_t) cast(void*) this); }
    ~this() { atomicStore(*slot, size_t(0)); atomicStore(isClosed, true); }
}

/// Keeps taking entries from such a table, if `isThere` finds them, and holds each for a while.
void useWeakTable(bool function(shared(size_t)* slot, void* entry) isThere)
{
    auto table = unscanned!(shared size_t)(20_011);
    static Entry[] held; // Of a local, LLVM keeps only an address that runs past the array.
    held = new Entry[1000];
    foreach (i; 0 .. 600_000UL)
    {
        assert(held[i % $] is null || !atomicLoad(held[i % $].isClosed));
        auto slot = &table[i * 7919 % $];
        auto entry = cast(void*) atomicLoad(*slot);
        held[i % $] = entry !is null && isThere(slot, entry) ? cast(Entry) entry : new Entry(slot);
        sink = (new int[20]).ptr;
    }
}

/// A pointer, since the compiler may move a call that is declared pure.
__gshared void* function(void*) addressOf = address => GC.addrOf(address);

class Counted
{
    static shared long alive;
    this() { atomicOp!"+="(alive, 1); }
    ~this() { atomicOp!"-="(alive, 1); }
}

struct Cases
{
static:
    void anEmptyTailNeverSettlesInADeadNeighbour()
    {
        static struct Record { char[32] name = 'r'; }
        static __gshared char[] scratch;
        static void reserveAndDrop() { scratch = null; scratch.reserve(24); }

        auto records = new Record*[20_000];
        foreach (i, ref record; records)
        {
            record = new Record;
            foreach (k; 0 .. i * 7919 % 31) reserveAndDrop();
        }
        awaitCollection({ reserveAndDrop(); });
        auto notes = new char[][records.length];
        foreach (i, record; records)
        {
            notes[i] = record.name[$ .. $];
            notes[i] ~= "keep me";
        }
        foreach (i; 0 .. 1_000_000)
        {
            scratch = new char[24];
            scratch[] = '#';
        }
        foreach (note; notes) assert(note == "keep me");
    }

    void shrinkingLeavesNothingPastTheEnd()
    {
        foreach (words; [1024, 128 * 1024])
        {
            auto block = cast(Object*) GC.calloc(words * 8);
            const kept = words / 2 + 8;
            foreach (i; 0 .. 200) block[words - 1 - i] = new Counted;
            block = cast(Object*) GC.realloc(block, kept * 8);
            collect();
            assert(Counted.alive < 10);
            foreach (word; block[kept .. GC.sizeOf(block) / 8]) assert(word is null);
        }
    }

    void aSliceCanBeExtendedByItsOwnPointer()
    {
        auto slice = new int[25_000];
        const before = GC.query(slice.ptr).size;
        assert(GC.extend(&slice[2000], 4000, 8000) == 0);
        assert(GC.extend(slice.ptr, 4000, 8000) >= before + 4000);
    }

    void oneThreadNeverMeetsADeadObject() { useWeakTable((slot, entry) => true); }

    void addrOfWaitsForDestructors()
    {
        onTwoThreads(delegate {
            useWeakTable((slot, entry) => addressOf(entry) && atomicLoad(*slot) == cast(size_t) entry);
        });
    }

    void noDestructorRunsWhileDisabled()
    {
        static shared int disablers;
        static class Handle
        {
            ~this() { if (atomicLoad(disablers) != 0) _exit(1); }
        }

        onTwoThreads(delegate {
            foreach (round; 0 .. 1000)
            {
                foreach (i; 0 .. 1000) sink = cast(void*) new Handle;
                GC.disable();
                atomicOp!"+="(disablers, 1);
                foreach (i; 0 .. 100) sink = (new int[20]).ptr;
                atomicOp!"-="(disablers, 1);
                GC.enable();
            }
        });
    }

    void slowDestructorsHoldAllocationBack()
    {
        static class Owner : Counted
        {
            ubyte[] buffer;
            this() { buffer = new ubyte[1 << 20]; }
            ~this() { if (alive % 8 == 0) usleep(30_000); }
        }

        onTwoThreads(delegate {
            foreach (i; 0 .. 100)
            {
                sink = cast(void*) new Owner;
                assert(atomicLoad(Counted.alive) < 64);
            }
        });
    }

    void oneCollectionFreesWhatDestroyedObjectsOwned()
    {
        static class Owner : Counted
        {
            ubyte[] data;
            this() { data = new ubyte[1000]; }
        }

        auto ballast = makeList(1_000_000);
        collect();
        const before = GC.stats().usedSize;
        auto hidden = unscanned!(void*)(5000);
        auto owners = new Owner[hidden.length];
        foreach (i, ref owner; owners) hidden[i] = (owner = new Owner).data.ptr;
        owners[] = null;
        collect();
        assert(GC.stats().usedSize < before + 500_000 && isIntact(ballast, 1_000_000));
        size_t found;
        foreach (address; hidden) found += GC.addrOf(address) !is null;
        assert(found < 50 || __VERSION__ == 2076); // There, stock finds free blocks too.
    }

    void aRangeIsReadFromItsOwnStart()
    {
        foreach (i; 0 .. 200)
        {
            auto slot = cast(Counted*)(unscanned!ubyte(16).ptr + i % 8);
            GC.addRange(slot, i % 3 == 0 ? 1 : 8);
            *slot = new Counted;
        }
        collect();
        assert(Counted.alive == 200);
    }

    void theChildOfAForkWithoutHandlersCollects()
    {
        auto live = makeList(2_000_000);
        foreach (round; 0 .. 6)
        {
            churn(4000 + 3000 * round);
            const child = _Fork();
            if (child == 0)
            {
                churn(40_000);
                GC.collect();
                _exit(isIntact(live, 2_000_000) ? 0 : 1);
            }
            int status = -1;
            assert(waitpid(child, &status, 0) == child && status == 0);
        }
    }

    void anAlternateStackIsUnmappedAndStillRegistered()
    {
        enum size = 1 << 20;
        sink = GC.malloc(1);
        stack_t stale = {ss_sp: mmap(null, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0), ss_size: size};
        assert(sigaltstack(&stale, null) == 0 && munmap(stale.ss_sp, size) == 0);
        Fiber[] fibers;
        foreach (i; 0 .. 8)
        {
            fibers ~= new Fiber(delegate {
                auto list = makeList(100);
                GC.collect();
                new Thread({ GC.collect(); }).start().join();
                churn();
                assert(isIntact(list, 100));
            }, 256 << 10);
            fibers[$ - 1].call();
        }
    }
}
