// Pointers just past the end of a block, where the next one is dead, freed or not yet handed out.
//
// These blocks are no part of the model. Nothing can tell whether a stale word keeps one alive, so
// the rules ask only that a block which a call has found behaves as a live one from then on.
module neighbours;

import control : provokeCollection;
import core.memory : GC;
import model : oldestRuntime;
import random, report;
import rival : joinRival;
import sequence : Operation;

private enum longestRow = 256;

// Roots while an operation lasts.
private __gshared ubyte*[longestRow] row, found;
private __gshared ubyte[][longestRow] notes;
private __gshared ubyte*[4 * longestRow] successors;

private struct Row
{
    size_t request;
    bool ofArrays;
    size_t length, blockSize;

    /// Stock's array cache outlives a free, so arrays can only be left to die.
    this(size_t request, bool ofArrays, size_t length)
    {
        joinRival();  // It would take the places that become free.
        this.request = request;
        this.ofArrays = ofArrays;
        this.length = length;
        foreach (ref block; row[0 .. length]) block = make();
        blockSize = GC.sizeOf(row[0]);
    }

    @disable this(this);

    ~this()
    {
        row[] = found[] = null;
        notes[] = null;
        successors[] = null;
    }

    /// An array is empty, so that a slice at its start can be appended to in place.
    ubyte* make()
    {
        if (!ofArrays) return cast(ubyte*) GC.malloc(request, GC.BlkAttr.NO_SCAN);
        ubyte[] array;
        array.reserve(request - 2);
        return array.ptr;
    }

    void dropEveryOther(bool byFreeing)
    {
        for (size_t i = 1; i < length; i += 2)
        {
            if (byFreeing) GC.free(row[i]);
            row[i] = null;
        }
    }

    /// Fills the places that are free, and more.
    ubyte*[] makeSuccessors()
    {
        auto made = successors[0 .. 4 * length];
        foreach (i, ref block; made)
        {
            block = make();
            *cast(size_t*) block = i;
        }
        return made;
    }
}

/// Both collectors have these classes, and no gaps between their blocks.
private size_t smallSize(ref Random random) { return 16 << random.below(7); }

private void checkNoCallFinds(ubyte* address)
{
    auto slice = address[0 .. 0];
    const answers = GC.query(address).size | GC.sizeOf(address) | slice.capacity
        | GC.getAttr(address) | GC.setAttr(address, GC.BlkAttr.NO_SCAN)
        | GC.extend(address, 1, 65_536) | cast(size_t) GC.realloc(address, 1);
    check(answers == 0, "where addrOf finds no block, no other call does");
    slice.assumeSafeAppend();
    GC.free(address);
}

/// Blocks that a stray free had reached would be gone, or would share their place with a later one.
private bool areWhole(ubyte*[] made)
{
    foreach (i, block; made)
        if (*cast(size_t*) block != i || GC.addrOf(block) is null) return false;
    return true;
}

void queryPastEnd(Operation operation)
{
    if (oldestRuntime) return;  // Stock 2.076 takes a small free block for an allocated one.
    auto random = Random(operation.choice);
    const large = random.oneIn(4), byFreeing = random.oneIn(3);
    auto blocks = large ? Row(65_536, false, 16)
        : Row(smallSize(random), !byFreeing && random.oneIn(2), longestRow - random.below(64));
    blocks.dropEveryOther(byFreeing);
    if (!byFreeing) provokeCollection();
    foreach (i, block; row)
    {
        if (block is null) continue;
        found[i] = cast(ubyte*) GC.addrOf(block + blocks.blockSize);
        if (found[i] is null) checkNoCallFinds(block + blocks.blockSize);
    }
    auto made = blocks.makeSuccessors();
    foreach (block; found)
    {
        if (block is null) continue;
        bool stays = GC.addrOf(block) is block;
        foreach (successor; made) stays &= successor !is block;
        check(stays, "a block that a query finds is the program's");
    }
    check(areWhole(made), "a free of no block is harmless");
}

void appendPastEnd(Operation operation)
{
    static immutable ubyte[7] text = [0x81, 0x82, 0x83, 0x84, 0x85, 0x86, 0x87];
    auto random = Random(operation.choice);
    auto blocks = Row(smallSize(random), true, longestRow);
    // Any other neighbour may be an empty array of the model, which an append would rightly fill.
    bool[longestRow] hasNeighbour;
    for (size_t i = 0; i < longestRow; i += 2)
        hasNeighbour[i] = row[i] + blocks.blockSize is row[i + 1];
    blocks.dropEveryOther(false);
    provokeCollection();
    foreach (i, ref note; notes)
    {
        if (!hasNeighbour[i]) continue;
        note = (row[i] + blocks.blockSize)[0 .. 0];
        if (random.oneIn(2)) note.assumeSafeAppend();
    }
    foreach (i, ref note; notes)
    {
        if (!hasNeighbour[i]) continue;
        if (random.oneIn(2)) note.reserve(text.length);
        note ~= text[];
    }
    blocks.makeSuccessors();
    foreach (note; notes)
        check(note is null || note == text[] && GC.addrOf(note.ptr) !is null,
            "what is appended past a block's end stays");
}

/// Frees blocks again after an allocation, for which a collector may have reserved their places.
void freeTwice(Operation operation)
{
    if (oldestRuntime) return;  // It corrupts the heap of stock 2.076.
    auto random = Random(operation.choice);
    auto blocks = random.oneIn(4) ? Row(65_536, false, 16)
        : Row(smallSize(random), false, longestRow);
    found[] = row[];
    blocks.dropEveryOther(true);
    auto taken = row[1] = blocks.make();
    for (size_t i = 1; i < blocks.length; i += 2)
        if (found[i] !is taken) GC.free(found[i]);
    check(areWhole(blocks.makeSuccessors()), "a free of no block is harmless");
}
