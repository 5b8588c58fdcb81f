// Compares the whole heap with the model: what is reachable is intact, and the rest goes away.
module audit;

import core.atomic : atomicLoad;
import core.memory : GC;
import core.stdc.stdlib : calloc, free;
import core.stdc.string : memcmp;
import graph, model, report;
import guard : onRequest;
import rival : joinRival;
import sequence : Operation;
import tables : tableIsIntact;
import threads : onGuestThread;

/// The allowance for conservative scanning: how many stale words it may take to explain the garbage
/// that survives. Bytes would be no measure, since one word can hold any share of the graph.
__gshared size_t allowedStrays;

__gshared size_t explicitCollections, mostStrays;

private __gshared uint traversal;
private __gshared Id[] pending;

/// Stamps what `start` leads to with the current traversal, except for blocks stamped `barrier`.
private void traverse(Id start, uint barrier, scope void delegate(Block*) visit)
{
    if (!pending.length) pending = (cast(Id*) calloc(blocks.length, Id.sizeof))[0 .. blocks.length];
    size_t count;
    blocks[pending[count++] = start].visit = traversal;
    while (count != 0)
    {
        auto block = &blocks[pending[--count]];
        if (visit) visit(block);
        if (block.opaque) continue;
        foreach (cell; block.cells)
        {
            if (!cell.target) continue;
            auto target = &blocks[cell.target];
            if (target.visit == traversal || target.visit == barrier) continue;
            target.visit = traversal;
            pending[count++] = cell.target;
        }
    }
}

private bool isAllocated(Block* block)
{
    auto info = GC.query(block.handle);
    return info.base is block.base && info.size == block.size;
}

private bool isIntact(Block* block)
{
    if (block.kind == Kind.table) return tableIsIntact(block);
    return memcmp(block.data, block.shadow.ptr, block.shadow.length) == 0;
}

/// Returns the size of the reachable blocks, and leaves them stamped with the current traversal.
size_t verifyReachable()
{
    size_t bytes;
    ++traversal;
    foreach (Id holder; 1 .. holderCount + 1)
    {
        traverse(holder, traversal, (Block* block) {
            checkNotFinalized(block);
            check(block.kind <= Kind.rootSet || isAllocated(block),
                "reachable data stays allocated");
            check(isIntact(block), "reachable data is intact");
            bytes += block.size;
        });
    }
    return bytes;
}

void verify(Operation) { verifyReachable(); }

private __gshared void* escaped;

pragma(inline, false) private void scrubStack()
{
    import core.stdc.string : memset;

    ubyte[16 << 10] area = void;
    escaped = area.ptr;
    memset(escaped, 0, area.length);
}

void collectFully()
{
    scrubStack();
    onRequest({ GC.collect(); });
    ++explicitCollections;
}

private bool awaitsDestructor(Block* block) { return atomicLoad(block.runs) < block.runsAtDeath; }

/// Whether an unreachable block is known to be there still. Its address alone may have been reused.
private bool survives(Block* block)
{
    // A table is many blocks, and a stray pointer may hold an entry without the rest.
    if (block.kind == Kind.table) return awaitsDestructor(block);
    if (awaitsDestructor(block))
    {
        check(isAllocated(block), "a block is finalized before it is freed");
        return true;
    }
    if (block.shadow.length < wordSize) return false;
    // Stock 2.076 takes a small free block for an allocated one, and overwrites only its start.
    if (oldestRuntime && block.size <= largestSmallBlock && block.data !is block.base) return false;
    return isAllocated(block) && isIntact(block);
}

/// How many pointers it takes to explain the surviving garbage that `counts`. Stamps all survivors.
private size_t countStrays(uint live, bool function(Block*) counts)
{
    auto starts = (cast(Id*) calloc(blockCount, Id.sizeof))[0 .. blockCount];
    scope (exit) free(starts.ptr);
    size_t startCount, strays;
    ++traversal;
    foreach (Id id; 1 .. blockCount)
    {
        auto block = &blocks[id];
        if (block.retired || block.visit == live || block.visit == traversal) continue;
        if (survives(block)) traverse(starts[startCount++] = id, live, null);
    }
    // No start leads to a later one. So going backwards, each that is still unvisited is needed.
    ++traversal;
    foreach_reverse (id; starts[0 .. startCount])
    {
        if (blocks[id].visit == traversal) continue;
        bool needed;
        traverse(id, live, (Block* block) { needed |= counts(block); });
        strays += needed;
    }
    if (strays > mostStrays) mostStrays = strays;
    return strays;
}

/// One collection must finalize the garbage, and a second must have freed it.
void reclaim(Operation operation)
{
    if (onGuestThread) return verify(operation);  // It cannot release the main thread's slots.
    joinRival();
    collectFully();
    verifyReachable();
    const live = traversal;
    check(countStrays(live, &awaitsDestructor) <= allowedStrays, "unreachable data is finalized");
    collectFully();
    check(countStrays(live, &survives) <= allowedStrays, "unreachable data is reclaimed");
    foreach (ref block; blocks[1 .. blockCount])
        if (!block.retired && block.visit != live && block.visit != traversal) block.retire();
}
