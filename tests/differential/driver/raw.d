// Untyped blocks, and the functions of core.memory.GC that work on one block.
module raw;

import core.memory : GC;
import core.runtime : Runtime;
import core.stdc.string : memcmp, strcmp;
import graph, model, random, report;
import sequence : Operation, Verb;

private alias Attr = GC.BlkAttr;

private uint randomAttributes(ref Random random)
{
    return (random.oneIn(3) ? Attr.NO_SCAN : 0) | (random.oneIn(8) ? Attr.NO_MOVE : 0)
        | (random.oneIn(8) ? Attr.NO_INTERIOR : 0);
}

/// Stock drops NO_INTERIOR from small blocks.
private void checkAttributes(Block* block, uint answer)
{
    check((answer & ~Attr.NO_INTERIOR) == (block.attributes & Attr.NO_SCAN),
        "attributes are as they were set");
    check((answer & Attr.NO_INTERIOR) <= (block.attributes & Attr.NO_INTERIOR),
        "NO_INTERIOR is never invented");
}

private Id enterRaw(void* base, size_t bytes, size_t cellCount, uint attributes)
{
    const id = enter(Kind.raw, base, base, bytes, cellCount);
    auto block = &blocks[id];
    check(block.base is base, "an untyped allocation starts its block");
    block.attributes = attributes;
    block.opaque = (attributes & Attr.NO_SCAN) != 0;
    block.fill(0, bytes);
    block.data[bytes .. block.size] = 0;  // Whatever was left here would keep garbage alive.
    checkAttributes(block, GC.getAttr(base));
    return id;
}

private void allocateAt(Place place, Operation operation)
{
    auto random = Random(operation.choice);
    const attributes = randomAttributes(random);
    size_t bytes = operation.amount;
    void* base;
    static if (!oldestRuntime) const allocatedBefore = GC.allocatedInCurrentThread;
    final switch (random.below(4))
    {
    case 0:
        base = GC.malloc(bytes, attributes);
        break;
    case 1:
        base = GC.realloc(null, bytes, attributes);
        break;
    case 2:
        auto zeros = cast(ubyte*)(base = GC.calloc(bytes, attributes));
        check(zeros[0] == 0 && memcmp(zeros, zeros + 1, bytes - 1) == 0, "calloc zeroes");
        break;
    case 3:
        auto info = GC.qalloc(bytes, attributes);
        check(info.size >= bytes && info.size == GC.sizeOf(info.base),
            "qalloc tells the block's size");
        base = info.base;
        bytes = info.size;
    }
    const id = enterRaw(base, bytes, cellsFor(operation.amount), attributes);
    static if (!oldestRuntime)
        check(GC.allocatedInCurrentThread - allocatedBefore == blocks[id].size,
            "allocation is counted by block");
    if (operation.amount <= 8192 && (operation.amount & operation.amount - 1) == 0)
        observe("size of a block for a power of two", blocks[id].size);
    if (operation.amount > largestSmallBlock)
        observe("attributes of a large block", GC.getAttr(base));
    store(place, Reference(id));
}

void allocate(Operation operation) { allocateAt(walk(operation.path), operation); }

private Place findRaw(Operation operation)
{
    return find(operation, Kind.raw, Kind.raw, &allocateAt);
}

/// A raw block that nothing else refers to, so that it may move or be freed.
private Place findSoleRaw(Operation operation)
{
    const place = findRaw(operation);
    if (place.target.aliased) allocateAt(place, operation);
    return place;
}

private void pinChildren(Block* block)
{
    if (block.opaque) return;
    foreach (cell; block.cells)
        if (cell.target) pin(blocks[cell.target].handle);
}

/// Puts a resized block in the place of `old`, with as many of its references as fit.
private void succeed(Place place, Block* old, void* base, size_t bytes, size_t cellCount,
    uint attributes)
{
    const id = enterRaw(base, bytes, cellCount, attributes);
    if (!old.opaque)
        foreach (cell; 0 .. cast(uint)(cellCount < old.cells.length ? cellCount : old.cells.length))
            store(Place(id, cell), old.cells[cell]);
    old.retire();
    store(place, Reference(id));
}

void reallocate(Operation operation)
{
    auto random = Random(~operation.choice);
    const place = findSoleRaw(operation);
    auto old = place.target;
    // Stock 2.076 ignores new attributes unless the block moves.
    const bits = random.oneIn(3) && !oldestRuntime ? randomAttributes(random) : 0;
    const bytes = random.oneIn(2) ? operation.amount : 1 + random.below(2 * operation.amount);
    pinChildren(old);
    auto base = cast(ubyte*) GC.realloc(old.handle, bytes, bits);
    const kept = bytes < old.shadow.length ? bytes : old.shadow.length;
    check(base !is null && memcmp(base, old.shadow.ptr, kept) == 0, "realloc keeps the contents");
    succeed(place, old, base, bytes, cellsFor(bytes), bits ? bits : old.attributes);
}

void extend(Operation operation)
{
    const place = findSoleRaw(operation);
    // Few blocks are large enough to be extended.
    const large = Operation(Verb.allocate, 0, 1 + operation.choice % 65_536, operation.path);
    if (operation.path % 16 == 0) allocateAt(place, large);
    auto old = place.target;
    const least = operation.amount, most = least + operation.choice % 16_384;
    pinChildren(old);
    const size = GC.extend(old.handle, least, most);
    if (old.size <= largestSmallBlock) check(size == 0, "a small block is not extended");
    check(size == 0 || size >= old.size + least, "extend adds at least the minimum");
    check(GC.sizeOf(old.handle) == (size ? size : old.size), "extend tells the block's size");
    check(memcmp(old.data, old.shadow.ptr, old.shadow.length) == 0, "extend keeps the contents");
    const bytes = size ? size : old.shadow.length;
    succeed(place, old, old.handle, bytes, old.cells.length, old.attributes);
}

/// Turns NO_SCAN on or off. The pointers stay in a block that gets it, and must stop counting.
private bool isPrecise()
{
    foreach (argument; Runtime.cArgs.argv[0 .. Runtime.cArgs.argc])
    {
        if (strcmp(argument, "--DRT-gcopt=gc:precise") == 0) return true;
    }
    return false;
}

void changeAttributes(Operation operation)
{
    auto block = findRaw(operation).target;
    // Stock's precise collector would scan it by whatever bitmap its place had before.
    if (block.opaque && isPrecise) return;
    pinChildren(block);
    if (block.opaque)
    {
        block.fill(0, block.shadow.length);
        block.cells[] = Reference();
    }
    checkAttributes(block, block.opaque
        ? GC.clrAttr(block.base, Attr.NO_SCAN) : GC.setAttr(block.base, Attr.NO_SCAN));
    block.opaque = !block.opaque;
    block.attributes ^= Attr.NO_SCAN;
    checkAttributes(block, GC.getAttr(block.base));
}

void query(Operation operation)
{
    auto block = find(operation, Kind.raw, Kind.max, &allocateAt).target;
    auto random = Random(operation.choice);
    auto inside = block.base + (random.oneIn(4) ? block.size - 1 : random.below(block.size));
    auto info = GC.query(inside);
    check(info.base is block.base && info.size == block.size, "query finds a block from inside");
    check(GC.addrOf(inside) is block.base, "addrOf finds a block from inside");
    check(GC.sizeOf(block.base) == block.size, "a block keeps its size");
    check(GC.getAttr(block.base) == info.attr, "query and getAttr agree");
    if (block.kind == Kind.raw) return checkAttributes(block, info.attr);
    // From 2.112, an array loses NO_SCAN if setting its length happens to move it.
    if (__VERSION__ >= 2112 && block.kind == Kind.byteArray) info.attr |= Attr.NO_SCAN;
    observe("attributes of a typed block", info.attr);
}

void free(Operation operation)
{
    import rival : rivalIsRunning;
    import threads : onGuestThread;

    // Stock's array cache outlives a free before 2.111, and later still one by another thread.
    const lastKind = __VERSION__ < 2111 || onGuestThread ? Kind.table : Kind.max;
    const place = find(operation, Kind.raw, lastKind, &allocateAt);
    if (place.target.aliased || place.target.kind == Kind.table) allocateAt(place, operation);
    auto block = place.target;
    store(place, Reference());
    block.runsAtDeath = block.runsSoFar;
    if (block.kind == Kind.raw && operation.choice % 4 == 0)
        check(GC.realloc(block.base, 0) is null, "realloc to 0 returns null");
    else
        GC.free(block.base);
    if (!oldestRuntime && !rivalIsRunning)
        check(GC.addrOf(block.base) is null, "a freed block is gone");
    block.retire();
}

/// Arguments that name no block, which must change nothing.
void misuse(Operation operation)
{
    auto block = findRaw(operation).target;
    void*[3] strangers = [null, cast(void*)&operation, cast(void*) block.shadow.ptr];
    auto stranger = strangers[operation.choice % $];
    auto interior = block.base + 1 + operation.choice % 15;
    check(GC.addrOf(stranger) is null && GC.query(stranger).size == 0,
        "foreign memory is in no block");
    check(GC.malloc(0) is null && GC.calloc(0) is null && GC.qalloc(0).base is null,
        "size 0 gives null");
    void*[2] nonBlocks = [stranger, interior];
    foreach (pointer; nonBlocks)
    {
        GC.free(pointer);
        GC.removeRange(pointer);
        check(GC.sizeOf(pointer) == 0, "only a block's base has a size");
        if (oldestRuntime) continue;
        const attributes = GC.getAttr(pointer) | GC.setAttr(pointer, Attr.NO_SCAN)
            | GC.clrAttr(pointer, Attr.NO_SCAN);
        check(attributes == 0, "only a block's base has attributes");
        check(pointer is null || GC.realloc(pointer, operation.amount) is null,
            "only a block's base is reallocated");
    }
    check(GC.extend(stranger, 1, operation.amount) == 0, "foreign memory is not extended");
    check(GC.sizeOf(block.base) == block.size, "a block keeps its size");
    checkAttributes(block, GC.getAttr(block.base));
}
