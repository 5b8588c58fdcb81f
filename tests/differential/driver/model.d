// What the heap should hold: a copy of every block's bytes, and the references between blocks.
//
// All of it is in C memory that no collector scans, so it keeps nothing alive.
module model;

import core.atomic;
import core.memory : GC;
import core.stdc.stdlib : calloc, free, realloc;
import core.stdc.string : memcpy, memset;
import random : mix;
import report;

enum wordSize = size_t.sizeof;
enum oldestRuntime = __VERSION__ <= 2076;

/// Stock gives whole pages to anything larger.
enum largestSmallBlock = 2048;

/// An index into `blocks`, which is never reused. 0 is no block.
alias Id = uint;

enum Kind : ubyte
{
    holder,  // Memory outside the heap whose cells are roots.
    rootSet,  // A holder that is not scanned: its cells go through GC.addRoot.
    raw, object, structure, closure, table, pointerArray, byteArray, guardArray,
}

/// What a cell, a word that may hold a pointer, refers to.
struct Reference
{
    Id target;
    uint offset;  // In bytes from the target's handle.
    uint length;  // In bytes, for a slice.
}

struct Block
{
    Kind kind;
    bool aliased;  // It has had a second reference, or has been sliced.
    bool opaque;  // NO_SCAN, so its cells keep nothing alive.
    bool destroyed;
    bool retired;  // Freed or reclaimed.
    uint attributes;  // Of a raw block.
    uint visit;  // The last traversal that came by.
    uint used;  // Of an array. Longer slices may remain from before an assumeSafeAppend.
    uint runsSoFar, runsAtDeath;  // Of destructors, as expected.
    shared uint runs;  // As counted.
    void* handle;  // What the allocation returned.
    void* base;
    size_t size;
    ubyte* data;  // The part that `shadow` copies.
    ubyte[] shadow;
    Reference[] cells;

    bool isArray() const { return kind >= Kind.pointerArray; }

    /// Cells are spread from the first word to the last.
    size_t wordOf(size_t cell) const
    {
        const words = shadow.length / wordSize;
        return words == cells.length || cell == 0 ? cell : cell * (words - 1) / (cells.length - 1);
    }

    ref void* expected(size_t cell) { return (cast(void**) shadow.ptr)[wordOf(cell)]; }

    void resize(size_t bytes, size_t cellCount)
    {
        shadow = (cast(ubyte*) realloc(shadow.ptr, bytes + 1))[0 .. bytes];
        if (cellCount == cells.length) return;
        auto resized = cast(Reference*) realloc(cells.ptr, (cellCount + 1) * Reference.sizeof);
        if (cellCount > cells.length)
            memset(resized + cells.length, 0, (cellCount - cells.length) * Reference.sizeof);
        cells = resized[0 .. cellCount];
    }

    /// Writes bytes that no other step writes, and that are no address.
    void fill(size_t from, size_t to)
    {
        const word = filler();
        size_t at = from;
        for (; at < to && at % wordSize != 0; ++at) data[at] = cast(ubyte)(word >> at % 8 * 8);
        (cast(size_t*)(data + at))[0 .. (to - at) / wordSize] = word;
        for (at += (to - at) / wordSize * wordSize; at < to; ++at)
            data[at] = cast(ubyte)(word >> at % 8 * 8);
        memcpy(shadow.ptr + from, data + from, to - from);
    }

    void retire()
    {
        free(shadow.ptr);
        free(cells.ptr);
        shadow = null;
        cells = null;
        retired = true;
    }
}

/// How many of the words in a raw block or an object are cells.
size_t cellsFor(size_t bytes)
{
    enum most = 6;
    return bytes / wordSize < most ? bytes / wordSize : most;
}

size_t filler() { return mix(step) | 0x8080_8080_8080_8080; }

enum mostBlocksPerOperation = 4;

__gshared Block[] blocks;
__gshared Id blockCount = 1;

void openModel(size_t operations)
{
    const room = mostBlocksPerOperation * operations + 64;
    blocks = (cast(Block*) calloc(room, Block.sizeof))[0 .. room];
}

/// Enters memory into the model. The caller fills it.
Id enter(Kind kind, void* handle, void* data, size_t bytes, size_t cellCount)
{
    auto block = &blocks[blockCount];
    block.kind = kind;
    block.handle = handle;
    block.data = cast(ubyte*) data;
    block.resize(bytes, cellCount);
    if (kind > Kind.rootSet)
    {
        pin(handle);
        auto info = GC.query(handle);
        check(info.base !is null && cast(size_t) info.base % 16 == 0, "a new block is aligned");
        check(kind == Kind.table || data + bytes <= info.base + info.size, "a new block has room");
        block.base = info.base;
        block.size = info.size;
    }
    return blockCount++;
}

// An address that is taken from the model is invisible to the collector, so an operation pins the
// blocks that it works on.
private shared size_t[16] pins;
private __gshared size_t pinCount;

void pin(void* pointer) { atomicStore!(MemoryOrder.rel)(pins[pinCount++], cast(size_t) pointer); }

void unpinAll()
{
    while (pinCount != 0) atomicStore!(MemoryOrder.rel)(pins[--pinCount], size_t(0));
}
