// Dynamic arrays of pointers, of bytes, and of structs with destructors.
module arrays;

import core.memory : GC;
import core.stdc.stdlib : calloc, free;
import core.stdc.string : memcmp, memcpy;
import graph, guard, model, random, report;
import sequence : Operation;
import threads : onGuestThread;

// Any block that is not small has room for this many bytes.
private enum leastLargeCapacity = 4000;

private enum kindOf(T) =
    is(T == void*) ? Kind.pointerArray : is(T == ubyte) ? Kind.byteArray : Kind.guardArray;

private void withElementType(alias action, Arguments...)(Kind kind, Arguments arguments)
{
    if (kind == Kind.pointerArray) action!(void*)(arguments);
    else if (kind == Kind.byteArray) action!ubyte(arguments);
    else action!Guard(arguments);
}

private size_t elementsIn(T)(size_t bytes) { return (bytes + T.sizeof - 1) / T.sizeof; }

private T[] sliceAt(T)(Place place)
{
    return (cast(T*) load(place))[0 .. place.reference.length / T.sizeof];
}

/// Gives values to the new elements in this range of bytes, which becomes the end of the used part.
private void initialize(T)(Id id, size_t from, size_t to)
{
    auto block = &blocks[id];
    if (to > block.shadow.length) block.resize(to, is(T == void*) ? to / wordSize : 0);
    block.used = cast(uint) to;
    static if (is(T == Guard))
    {
        block.runsAtDeath = cast(uint)(to / wordSize);
        (cast(size_t*) block.data)[from / wordSize .. to / wordSize] = tagOf(id);
        memcpy(block.shadow.ptr + from, block.data + from, to - from);
    }
    else
        block.fill(from, to);
    static if (is(T == void*)) block.cells[from / wordSize .. to / wordSize] = Reference();
}

private Id enterArray(T)(T[] array)
{
    const bytes = array.length * T.sizeof;
    const id = enter(kindOf!T, array.ptr, array.ptr, bytes, is(T == void*) ? array.length : 0);
    const small = blocks[id].size <= largestSmallBlock;
    check(small == (array.ptr is blocks[id].base), "just the small arrays start their blocks");
    return id;
}

private void checkZeroed(T)(T[] elements)
{
    auto bytes = cast(ubyte[]) elements;
    check(!bytes.length || bytes[0] == 0 && memcmp(bytes.ptr, bytes.ptr + 1, bytes.length - 1) == 0,
        "new elements are initialized");
}

private void create(T)(Place place, size_t bytes)
{
    auto array = new T[elementsIn!T(bytes)];
    checkZeroed(array);
    const id = enterArray(array);
    initialize!T(id, 0, array.length * T.sizeof);
    store(place, Reference(id, 0, blocks[id].used));
}

private void createAt(Place place, Operation operation)
{
    static immutable kinds = [kindOf!(void*), kindOf!(void*), kindOf!ubyte, kindOf!Guard];
    withElementType!create(kinds[operation.choice % $], place, operation.amount);
}

void newArray(Operation operation) { createAt(walk(operation.path), operation); }

private Place findArray(Operation operation)
{
    return find(operation, Kind.pointerArray, Kind.guardArray, &createAt);
}

private bool endsTheArray(Place place)
{
    return place.reference.offset + place.reference.length == place.target.used;
}

/// Whether both collectors give an array the same capacity. Stock 2.076 has only powers of two.
private bool capacityIsFixed(Block* array)
{
    return !oldestRuntime && array.size <= largestSmallBlock;
}

private size_t checkedCapacity(T)(Place place)
{
    auto slice = sliceAt!T(place);
    const capacity = slice.capacity;
    if (!endsTheArray(place)) check(capacity == 0, "a slice that ends early has no capacity");
    else check(capacity >= slice.length, "a slice that ends its array has capacity");
    if (capacityIsFixed(place.target)) observe("capacity of a small array", capacity);
    return capacity;
}

/// Whether both collectors agree on moving the slice, if it grows by this many bytes.
private bool moveIsFixed(Place place, size_t extra)
{
    return capacityIsFixed(place.target) || !endsTheArray(place)
        || !oldestRuntime && place.target.used + extra <= leastLargeCapacity;
}

/// Where a move is not fixed, it must not show through another slice, or the two runs would part.
private bool mayGrowInPlace(Place place, size_t extra)
{
    // Stock 2.111 miscounts the used length when a slice does not start its array.
    if (__VERSION__ == 2111 && place.reference.offset != 0) return false;
    // A block that a guest extends would keep its old size in the main thread's array cache.
    return moveIsFixed(place, extra) || !place.target.aliased && !onGuestThread;
}

/// Stock does not clear the pages that it adds to a block, whose words would keep garbage alive.
private void noteExtension(Block* block, size_t used)
{
    const size = GC.sizeOf(block.base);
    if (size == block.size) return;
    block.size = size;
    const room = block.base + size - cast(void*) block.data;
    if (used < room) block.data[used .. room] = 0;
}

/// Brings the model up to date with `grown`, which starts with the slice that was in this place.
private void noteGrowth(T)(Place place, T[] grown)
{
    auto reference = place.reference;
    auto old = place.target;
    const kept = reference.length, bytes = cast(uint)(grown.length * T.sizeof);
    checkZeroed(grown[kept / T.sizeof .. $]);
    if (grown.ptr is load(place))
    {
        if (bytes == kept && !endsTheArray(place)) return;
        check(endsTheArray(place), "an append overwrites no other slice");
        noteExtension(old, reference.offset + bytes);
        check(old.data + reference.offset + bytes < old.base + old.size,
            "an array stays inside its block");
        initialize!T(reference.target, old.used, reference.offset + bytes);
        return store(place, Reference(reference.target, reference.offset, bytes));
    }
    check(memcmp(grown.ptr, old.shadow.ptr + reference.offset, kept) == 0,
        "a moved array keeps its elements");
    const id = enterArray(grown);
    memcpy(blocks[id].shadow.ptr, grown.ptr, kept);
    initialize!T(id, is(T == Guard) ? 0 : kept, bytes);
    static if (is(T == void*))
    {
        foreach (i, cell; old.cells[reference.offset / wordSize .. $][0 .. kept / wordSize])
        {
            blocks[id].cells[i] = cell;
            blocks[cell.target].aliased |= old.aliased;
        }
    }
    store(place, Reference(id, 0, bytes));
}

private void appendTo(T)(Place place, Operation operation)
{
    auto random = Random(~operation.choice);
    const count = random.oneIn(2) ? 1 : elementsIn!T(operation.amount);
    auto blanks = (cast(T*) calloc(count, T.sizeof))[0 .. count];
    scope (exit) free(blanks.ptr);
    auto slice = sliceAt!T(place);
    if (random.oneIn(16) || !mayGrowInPlace(place, count * T.sizeof))
        return noteGrowth(place, slice ~ blanks);

    const capacity = random.oneIn(2) ? checkedCapacity!T(place) : 0;
    // From 2.112, setting the length can move structs to a block that is never finalized.
    if (random.oneIn(3) && !is(T == Guard)) slice.length += count;
    // A shared append bypasses the array cache, which would keep the old size of an extended block.
    else if (random.oneIn(8) && is(T == ubyte) && capacityIsFixed(place.target))
        *cast(shared(ubyte)[]*)&slice ~= cast(shared(ubyte)[]) blanks;
    else if (count == 1) slice ~= blanks[0];
    else slice ~= blanks;
    const moved = slice.ptr !is load(place);
    check(!moved || slice.length > capacity, "an append within the capacity stays in place");
    if (moveIsFixed(place, count * T.sizeof)) observe("an append moved", moved);
    noteGrowth(place, slice);
}

void append(Operation operation)
{
    const place = findArray(operation);
    withElementType!appendTo(place.target.kind, place, operation);
}

private void reserveFor(T)(Place place, Operation operation)
{
    const count = elementsIn!T(operation.amount);
    if (!mayGrowInPlace(place, count * T.sizeof)) return appendTo!T(place, operation);
    auto slice = sliceAt!T(place);
    const capacity = object.reserve(slice, slice.length + count);
    check(capacity >= slice.length + count, "reserve gives what was asked");
    noteGrowth(place, slice);
    check(checkedCapacity!T(place) == capacity, "reserve tells the capacity");
}

void reserve(Operation operation)
{
    const place = findArray(operation);
    withElementType!reserveFor(place.target.kind, place, operation);
}

/// Narrows a slice, as far as to an empty one just past the array's end.
private void narrow(Place place, uint choice)
{
    auto random = Random(~choice);
    auto reference = place.reference;
    const elementSize = place.target.kind == Kind.byteArray ? 1 : 8;
    uint cut()
    {
        if (random.oneIn(2)) return 0;
        const bytes = random.below(reference.length / elementSize + 1) * elementSize;
        reference.length -= bytes;
        return bytes;
    }

    cut();
    reference.offset += cut();
    place.target.aliased = true;
    store(place, reference);
}

void slice(Operation operation)
{
    const place = findArray(operation);
    narrow(place, operation.choice);
    withElementType!checkedCapacity(place.target.kind, place);
}

private void claimEnd(T)(Place place)
{
    const end = place.reference.offset + place.reference.length;
    // Runtimes differ on destroying the structs that are cut off, and on moving the end forwards.
    if (!is(T == Guard) && end <= place.target.used)
    {
        auto slice = sliceAt!T(place);
        slice.assumeSafeAppend();
        place.target.used = end;
    }
    checkedCapacity!T(place);
}

void assumeSafe(Operation operation)
{
    const place = findArray(operation);
    narrow(place, operation.choice);
    withElementType!claimEnd(place.target.kind, place);
}
