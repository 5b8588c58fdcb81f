// Leads the collector through every kind of system call that it makes. Any step may run out of
// memory, but what was built before it must stay whole.
import core.atomic;
import core.exception : OutOfMemoryError;
import core.memory : GC;
import core.stdc.stdio : fflush, printf;
import core.stdc.stdlib : _Exit, calloc;
import core.thread;
import support;

enum count = 20_000;
shared size_t refusals;

void attempt(scope void delegate() step)
{
    if (throws!OutOfMemoryError(step))
        atomicOp!"+="(refusals, 1);
}

class Mortal
{
    static __gshared bool[count] finalized;
    size_t number;
    Node* list;

    ~this()
    {
        assert(!finalized[number] && (list is null || isIntact(list, 2, number)));
        finalized[number] = list !is null;
    }
}

// Each link has more children than a marker takes at once, so its stack overflows.
struct Comb
{
    Node*[255] teeth;
    Comb* next;
}

void main()
{
    printf("started\n");
    Node* list;
    Comb* comb;
    bool threadEndedBadly;
    auto hidden = cast(Node**) calloc(2 * count, (Node*).sizeof);

    attempt({ list = makeList(300_000); });
    attempt({
        foreach (link; 0 .. 200)
        {
            auto fresh = new Comb;
            foreach (i, ref tooth; fresh.teeth)
                tooth = makeList(1, i);
            fresh.next = comb;
            comb = fresh;
        }
    });
    attempt({
        foreach (i; 0 .. 600)
        {
            auto rooted = makeList(2, i);
            GC.addRoot(rooted);
            hidden[i] = rooted;
            GC.addRange(&hidden[count + i], (Node*).sizeof);
            hidden[count + i] = makeList(2, i);
        }
    });
    attempt({
        foreach (i; 0 .. count)
        {
            auto mortal = new Mortal;
            mortal.number = i;
            mortal.list = makeList(2, i);
        }
    });
    attempt({
        foreach (i; 0 .. 2000)
            GC.free(GC.malloc(64, GC.BlkAttr.APPENDABLE));
    });
    attempt({
        auto other = new Thread({ attempt({ churn(); collect(); }); }).start();
        attempt({ churn(); collect(); });
        threadEndedBadly = other.join(false) !is null;
    });
    attempt({
        auto big = cast(ubyte*) GC.calloc(12 << 20, GC.BlkAttr.NO_SCAN);
        big[0] = big[(12 << 20) - 1] = 1;
        GC.extend(big, 8 << 20, 8 << 20);
        GC.free(big);
        GC.minimize();
        big = cast(ubyte*) GC.calloc(12 << 20, GC.BlkAttr.NO_SCAN);
        assert(big[0] == 0 && big[(12 << 20) - 1] == 0);
    });
    attempt({ GC.reserve(40 << 20); collect(); churn(); });

    assert(list is null || isIntact(list, 300_000));
    for (; comb !is null; comb = comb.next)
        foreach (i, tooth; comb.teeth)
            assert(isIntact(tooth, 1, i));
    foreach (i, held; hidden[0 .. 2 * count])
        assert(held is null || isIntact(held, 2, i % count));
    printf("whole after %zu refusals\n", cast(size_t) refusals);

    // At a thread's end the runtime allocates inside _d_criticalenter2(), which keeps its lock if
    // that throws. Its shutdown would wait for that lock, whatever the collector.
    fflush(null);
    if (threadEndedBadly)
        _Exit(0);
}
