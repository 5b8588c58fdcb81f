// What a program can do to hide a pointer from a collector that tracks writes.
import core.atomic;
import core.memory : GC;
import core.runtime : Runtime;
import core.stdc.stdlib : exit;
import core.stdc.string : memcpy;
import core.sys.posix.dlfcn : dlsym;
import core.sys.posix.fcntl : O_CREAT, O_RDWR, open;
import core.sys.posix.sys.stat : fstat, stat_t;
import core.sys.posix.sys.wait : waitpid;
import core.sys.posix.unistd;
import core.thread;
import support;

extern (C) int _Fork() nothrow @nogc;

int main(string[] args) { return runCase!Cases(args); }

alias Move = void delegate(Node** to, Node** from);

/// Lists that keep moving between old blocks, while new ones replace them and garbage piles up.
final class Shuffle
{
    enum length = 3;
    Node*[][] shelves;
    Object guest;
    size_t seed;

    this(size_t seed, size_t count = 300)
    {
        this.seed = seed;
        foreach (i; 0 .. count)
            shelves ~= new Node*[i % 50 == 0 ? 6000 : 100];
        foreach (shelf; shelves)
            foreach (ref list; shelf[0 .. 100])
                list = makeList(length);
    }

    Node** pick()
    {
        seed = seed * 6_364_136_223_846_793_005 + 1_442_695_040_888_963_407;
        auto shelf = shelves[(seed >> 33) % $];
        return &shelf[(seed >> 13) % $];
    }

    void run(size_t rounds, scope Move move = null)
    {
        foreach (round; 0 .. rounds)
        {
            auto from = pick(), to = pick();
            move is null ? cast(void)(*to = *from) : move(to, from);
            *from = makeList(length);
            sink = GC.malloc(400, round % 4 ? GC.BlkAttr.NO_SCAN : 0);
        }
        foreach (shelf; shelves)
            foreach (list; shelf)
                assert(list is null || isIntact(list, length));
    }
}

enum rounds = 100_000;

void onThreadsAndFibers(Move delegate() makeMove)
{
    auto group = new ThreadGroup;
    foreach (i; 0 .. 2)
    {
        group.create({
            auto move = makeMove();
            auto fiber = new Fiber({ new Shuffle(1).run(rounds / 4, (to, from) { move(to, from); Fiber.yield(); }); });
            new Shuffle(2).run(rounds / 4, (to, from) { move(to, from); fiber.call(); });
            fiber.call();
            assert(fiber.state == Fiber.State.TERM);
        });
    }
    group.joinAll();
}

void expectSuccess(int child)
{
    int status;
    assert(waitpid(child, &status, 0) == child && status == 0);
}

struct Cases
{
static:
    void plainStores() { onThreadsAndFibers(() => delegate(Node** to, Node** from) { *to = *from; }); }

    void memcpyStores()
    {
        onThreadsAndFibers(() => delegate(Node** to, Node** from) { memcpy(to, from, (Node*).sizeof); });
    }

    void atomicStores()
    {
        onThreadsAndFibers(() => delegate(Node** to, Node** from) {
            assert(cas(cast(shared size_t*) to, cast(size_t) *to, cast(size_t) *from));
        });
    }

    void kernelStores()
    {
        onThreadsAndFibers({
            auto ends = new int[2];
            assert(pipe(ends[0 .. 2]) == 0);
            return delegate(Node** to, Node** from) {
                assert(write(ends[1], from, 8) == 8 && read(ends[0], to, 8) == 8);
            };
        });
    }

    void blocksChangeShape()
    {
        auto shuffle = new Shuffle(3);
        auto grown = new Node**[64];
        auto counts = new size_t[64];
        size_t round;
        shuffle.run(rounds, (to, from) {
            const i = round++ % 64;
            if (counts[i] != 0)
                *to = grown[i][counts[i] - 1];
            counts[i] = round % 97 == 0 ? 5000 + round % 9000 : 1 + round % 200;
            if (round % 3 == 0)
            {
                GC.free(grown[i]);
                grown[i] = cast(Node**) GC.calloc(counts[i] * 8, GC.BlkAttr.NO_SCAN);
            }
            else
                grown[i] = cast(Node**) GC.realloc(grown[i], counts[i] * 8);
            grown[i][counts[i] - 1] = *from;
            GC.clrAttr(grown[i], GC.BlkAttr.NO_SCAN);
        });
    }

    void descriptorsAreClosedAndReused()
    {
        auto shuffle = new Shuffle(4);
        shuffle.run(rounds / 2);
        foreach (descriptor; 3 .. 1024)
            assert(close(descriptor) != 0);  // dgcx has none there.
        foreach (descriptor; 3 .. 64)
            assert(open("mine", O_CREAT | O_RDWR, 384) == descriptor);
        shuffle.run(rounds / 2);
        stat_t status;
        foreach (descriptor; 3 .. 64)
            assert(fstat(descriptor, &status) == 0 && status.st_size == 0);
    }

    void forksComeAtAnyMoment()
    {
        auto shuffle = new Shuffle(5);
        int[] children;
        foreach (i; 0 .. 12)
        {
            shuffle.run(3000 + 500 * i);
            const child = fork();
            if (child == 0)
            {
                shuffle.run(rounds / 4);
                exit(0);
            }
            children ~= child;
        }
        shuffle.run(rounds / 4);
        foreach (child; children)
            expectSuccess(child);
    }

    void programsAreSpawnedAndRawForksRunNoHandlers()
    {
        import core.sys.posix.sys.wait : WNOHANG;
        import std.process : spawnProcess, wait;

        auto shuffle = new Shuffle(10);
        foreach (i; 0 .. 20)
        {
            shuffle.run(3000);
            auto spawned = spawnProcess(["true"]);
            const child = _Fork();
            if (child == 0)
                _exit(usleep(1000 * i));
            shuffle.run(3000);
            assert(wait(spawned) == 0);
            expectSuccess(child);
            assert(waitpid(-1, null, WNOHANG) == -1); // dgcx has no child that this can see.
        }
    }

    void largeRangesComeAndGo()
    {
        import core.sys.posix.sys.mman;

        enum count = 100_000, size = count * (Node*).sizeof;
        auto shuffle = new Shuffle(11);
        Node*[] range;
        foreach (i; 0 .. 12)
        {
            const kind = MAP_ANON | (i % 4 == 3 ? MAP_SHARED : MAP_PRIVATE);
            auto next = (cast(Node**) mmap(null, size, PROT_READ | PROT_WRITE, kind, -1, 0))[0 .. count];
            GC.addRange(next.ptr, size);
            next[0 .. range.length] = range;
            GC.removeRange(range.ptr);
            munmap(range.ptr, range.length * (Node*).sizeof);
            range = next;
            size_t round;
            shuffle.run(10_000, (to, from) {
                auto slot = &range[round++ * 7919 % $];
                *to = *slot;
                *slot = *from;
            });
        }
        foreach (list; range)
            assert(list is null || isIntact(list, Shuffle.length));
    }

    void exitComesAtAnyMoment()
    {
        auto shuffle = new Shuffle(6);
        shuffle.run(rounds / 2);
        foreach (i; 0 .. 12)
        {
            const child = fork();
            if (child == 0)
            {
                shuffle.run(1000 * i);
                if (i % 2 == 0)
                    exit(0);
                return;
            }
            expectSuccess(child);
        }
    }

    // Its pages are shared with the parent, so they look clean, and are.
    void aChildGrowsIntoMemoryThatItsParentUsed()
    {
        enum size = 48 << 20;
        auto shuffle = new Shuffle(8);
        shuffle.run(rounds);
        auto used = cast(ubyte*) GC.malloc(size, GC.BlkAttr.NO_SCAN);
        used[0 .. size] = 1;
        GC.free(used);
        const child = fork();
        if (child == 0)
        {
            foreach (i; 0 .. 30)
                shuffle.shelves ~= new Node*[120_000];
            shuffle.run(1000);
            exit(0);
        }
        expectSuccess(child);
    }

    void librariesAreUnloadedAtAnyMoment()
    {
        alias Populate = extern (C) Object function(size_t* living);
        static __gshared size_t living;
        auto shuffle = new Shuffle(9);
        foreach (i; 0 .. 100)
        {
            auto library = Runtime.loadLibrary("./library.so");
            assert(library !is null);
            shuffle.guest = (cast(Populate) dlsym(library, "library_populate"))(&living);
            shuffle.run(500 + 10 * i);
            assert(living == 401);
            assert(Runtime.unloadLibrary(library) && living == 0);
        }
    }

    void disablingHoldsOffEverything()
    {
        auto shuffle = new Shuffle(7);
        foreach (i; 0 .. 20)
        {
            shuffle.run(4000);
            GC.disable();
            const before = GC.profileStats;
            shuffle.run(5000);
            assert(GC.profileStats == before);
            GC.enable();
        }
    }

    void oldGarbageIsFinalizedInTime()
    {
        static class Mortal
        {
            static __gshared size_t deaths;
            ~this() { ++deaths; }
        }

        auto shuffle = new Shuffle(8);
        auto mortals = new Mortal[1000];
        foreach (ref mortal; mortals)
            mortal = new Mortal;
        shuffle.run(rounds / 2);
        mortals[] = null;
        foreach (i; 0 .. 100_000)
            sink = GC.malloc(1024, GC.BlkAttr.NO_SCAN);
        assert(Mortal.deaths > 990);
    }
}
