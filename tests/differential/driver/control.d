// The functions of core.memory.GC that work on the whole heap.
module control;

import audit : collectFully, explicitCollections, verifyReachable;
import core.atomic : atomicLoad, atomicOp;
import core.memory : GC;
import guard : disablings;
import interpreter : performNext;
import model : oldestRuntime;
import random, report, rival;
import sequence : Operation;

private enum countsCollections = !oldestRuntime;

/// Fills free memory with garbage, which overwrites lost blocks and brings on collections.
void litter(Operation operation)
{
    auto random = Random(operation.choice);
    foreach (i; 0 .. 64)
    {
        const size = 1 + random.below(i % 8 ? 256 : 32_768);
        (cast(ubyte*) GC.malloc(size, random.oneIn(2) ? GC.BlkAttr.NO_SCAN : 0))[0 .. size] = 0xee;
    }
}

private shared size_t canariesDestroyed;
private __gshared void* latestGarbage;

private final class Canary
{
    ~this() { atomicOp!"+="(canariesDestroyed, 1); }
}

/// Allocates until an automatic collection has ended, and no further: a lazy sweep has barely
/// begun. While collections are disabled, it has to ask for one.
void provokeCollection()
{
    enum stride = 16 << 10, most = 1 << 30;
    if (atomicLoad(disablings)) return collectFully();
    const before = atomicLoad(canariesDestroyed);
    for (size_t bytes = 0; atomicLoad(canariesDestroyed) == before; bytes += stride)
    {
        check(bytes < most, "allocation brings on a collection");
        latestGarbage = cast(void*) new Canary;
        latestGarbage = GC.malloc(stride, GC.BlkAttr.NO_SCAN);
    }
    latestGarbage = null;
}

void exhaust(Operation) { provokeCollection(); }
void collect(Operation) { collectFully(); }
void minimize(Operation) { GC.minimize(); }

void reserveHeap(Operation operation)
{
    const bytes = operation.amount % 4096 * 512;
    check(GC.reserve(bytes) >= bytes, "GC.reserve gives what was asked");
}

private size_t collectionsAskedFor() { return explicitCollections + rivalsStarted; }

void withCollectionsDisabled(scope void delegate() action)
{
    joinRival();
    GC.disable();
    atomicOp!"+="(disablings, 1);
    const asked = collectionsAskedFor;
    static if (countsCollections) const before = GC.profileStats.numCollections;
    action();
    static if (countsCollections)
    {
        // On dgcx, one call of GC.collect may count as two collections.
        check(GC.profileStats.numCollections - before <= 2 * (collectionsAskedFor - asked),
            "a disabled collector does not collect");
    }
    atomicOp!"-="(disablings, 1);
    GC.enable();
}

void whileDisabled(Operation operation)
{
    withCollectionsDisabled({ performNext(1 + operation.choice % 1024); });
}

void statistics(Operation)
{
    check(GC.stats.usedSize >= verifyReachable(), "usedSize covers the reachable blocks");
    static if (countsCollections)
    {
        const profile = GC.profileStats;
        check(profile.numCollections >= explicitCollections, "every collection is counted");
        check(profile.maxPauseTime <= profile.totalPauseTime,
            "the longest pause is part of the total");
    }
}
