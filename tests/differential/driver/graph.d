// Finds cells by walking from the roots, and changes them in the heap and the model together.
module graph;

import core.atomic;
import core.memory : GC;
import guard, model, random, report;
import sequence : Operation;

/// The blocks from 1 to this are the roots.
enum holderCount = 8;

struct Place
{
    Id owner;
    uint cell;

    Reference reference() const { return blocks[owner].cells[cell]; }
    Block* target() const { return &blocks[reference.target]; }
}

void* load(Place place)
{
    auto owner = &blocks[place.owner];
    if (owner.kind != Kind.table) return (cast(void**) owner.data)[owner.wordOf(place.cell)];
    auto value = place.cell in tableOf(owner);
    return value ? value.word : null;
}

void store(Place place, Reference reference)
{
    auto owner = &blocks[place.owner];
    auto word = reference.target
        ? blocks[reference.target].handle + reference.offset : cast(void*) filler();
    auto address = owner.kind == Kind.table
        ? &valueAt(owner, place.cell).word : cast(void**) owner.data + owner.wordOf(place.cell);
    auto former = *address;
    if (owner.kind == Kind.rootSet && reference.target) GC.addRoot(word);
    // Atomic, so that the compiler keeps it after the pins.
    atomicStore!(MemoryOrder.rel)(*cast(shared size_t*) address, cast(size_t) word);
    owner.expected(place.cell) = word;
    owner.cells[place.cell] = reference;
    if (owner.kind == Kind.rootSet) removeRootUnlessHeld(owner, former);
}

Value* valueAt(Block* table, size_t key)
{
    if (auto value = key in tableOf(table)) return value;
    tableOf(table)[key] = Value();
    return key in tableOf(table);
}

private void removeRootUnlessHeld(Block* rootSet, void* root)
{
    foreach (cell; 0 .. rootSet.cells.length)
        if (rootSet.expected(cell) is root) return;
    GC.removeRoot(root);
}

void checkNotFinalized(Block* block)
{
    check(atomicLoad!(MemoryOrder.raw)(block.runs) == block.runsSoFar,
        "reachable data is never finalized");
}

/// Follows references until `stops` says so, or none leads on.
private Place descend(uint path, scope bool delegate(Place, uint depth, ref Random) stops)
{
    enum deepest = 20;
    auto random = Random(path);
    auto place = Place(1 + random.below(holderCount));
    place.cell = random.below(blocks[place.owner].cells.length);
    for (uint depth = 0;; ++depth)
    {
        check(load(place) is blocks[place.owner].expected(place.cell), "reachable data is intact");
        const reference = place.reference;
        if (!reference.target) return place;
        auto target = place.target;
        checkNotFinalized(target);
        const sliced = target.kind == Kind.pointerArray;
        const count = sliced ? reference.length / wordSize : target.cells.length;
        if (stops(place, depth, random) || count == 0 || target.opaque || depth == deepest)
            return place;
        place = Place(reference.target, (sliced ? reference.offset / 8 : 0) + random.below(count));
    }
}

private Place pinned(Place place)
{
    pin(blocks[place.owner].handle);
    pin(place.target.handle);
    return place;
}

/// A cell to overwrite. It is seldom near a root, so the heap grows and old blocks get children.
Place walk(uint path)
{
    return pinned(descend(path, (Place, uint depth, ref Random random) =>
        random.oneIn(depth < 3 ? 1024 >> 2 * depth : 16)));
}

private Place atDepth(uint path, uint depth)
{
    return pinned(descend(path, (Place, uint at, ref Random _) => at == depth));
}

/// A cell that refers to a block of a kind from `first` to `last`. If the path has none, the block
/// is made with `make`, so that no operation is idle.
Place find(Operation operation, Kind first, Kind last, void function(Place, Operation) make)
{
    Place found;
    const end = descend(operation.path, (Place place, uint depth, ref Random random) {
        if (place.target.kind < first || place.target.kind > last) return false;
        found = place;
        return random.oneIn(depth < 2 ? 64 : 4);
    });
    if (found.owner) return pinned(found);
    make(pinned(end), operation);
    return end;
}

/// Copies a reference, which may become an interior pointer.
void link(Operation operation)
{
    auto random = Random(operation.choice);
    const depth = random.below(8);
    const from = atDepth(random.next(), depth);
    auto reference = from.reference;
    auto target = from.target;
    target.aliased = true;
    if (target.kind == Kind.raw && !(target.attributes & GC.BlkAttr.NO_INTERIOR))
    {
        const bytes = cast(uint) target.shadow.length;
        reference.offset = random.oneIn(4) ? bytes - 1 : random.below(bytes);
    }
    store(walk(operation.path), reference);
}

/// Moves two references past each other, which is how a concurrent marker would lose one.
void swap(Operation operation)
{
    const depth = operation.amount % 8;
    const one = walk(operation.path);
    const other = atDepth(operation.choice, depth + 1);
    const displaced = one.reference;
    store(one, other.reference);
    store(other, displaced);
}

void drop(Operation operation)
{
    const depth = operation.choice % 256 == 0 ? 0 : 2 + operation.amount % 4;
    store(atDepth(operation.path, depth), Reference());
}
