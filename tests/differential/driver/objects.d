// Class objects, single structs and closures.
module objects;

import core.atomic : atomicLoad;
import core.memory : GC;
import graph, guard, model, report;
import rival : joinRival;
import sequence : Operation;

private class Plain(size_t words)
{
    void*[words] payload;
}

private class Finalized(size_t words)
{
    size_t tag;
    void*[words] payload;
    ~this() { noteDestructor(tag); }
}

private struct Record(size_t words)
{
    Guard guard;
    void*[words] payload;
}

/// Stands for a class in a library that is unloaded.
private class Unloaded
{
    size_t tag;
    ~this()
    {
        ++unloadedRuns;
        noteDestructor(tag);
    }
}

private __gshared size_t unloadedRuns;

private Id enterObject(Kind kind, void* handle, void*[] payload, size_t* tag)
{
    const bytes = payload.length * wordSize;
    const id = enter(kind, handle, payload.ptr, bytes, cellsFor(bytes));
    blocks[id].fill(0, bytes);
    if (tag is null) return id;
    blocks[id].runsAtDeath = 1;
    *tag = tagOf(id);
    return id;
}

/// A new object or struct, to which no cell refers yet.
Id create(size_t words)(uint choice)
{
    if (choice % 4 == 0)
    {
        auto plain = new Plain!words;
        return enterObject(Kind.object, cast(void*) plain, plain.payload, null);
    }
    if (choice % 4 == 1)
    {
        auto record = new Record!words;
        return enterObject(Kind.structure, record, record.payload, &record.guard.tag);
    }
    auto object = new Finalized!words;
    return enterObject(Kind.object, cast(void*) object, object.payload, &object.tag);
}

private void createAt(Place place, Operation operation)
{
    const bytes = operation.amount;
    auto make = bytes < 16 ? &create!1 : bytes < 64 ? &create!4 : bytes < 2048 ? &create!13
        : bytes < 32_768 ? &create!300 : &create!4200;
    store(place, Reference(make(operation.choice)));
}

void newObject(Operation operation) { createAt(walk(operation.path), operation); }

pragma(inline, false) private void*[] delegate() capture(size_t words)()
{
    void*[words] captured;
    return () => captured[];
}

void newClosure(Operation operation)
{
    const place = walk(operation.path);
    auto closure = operation.amount < 64 ? capture!3() : capture!20();
    store(place, Reference(enterObject(Kind.closure, closure.ptr, closure(), null)));
}

private Place findClassObject(Operation operation)
{
    operation.choice |= 2;  // Has createAt() make a class object.
    const place = find(operation, Kind.object, Kind.object, &createAt);
    if (place.target.destroyed) createAt(place, operation);
    return place;
}

/// The object stays reachable, and must not be finalized again when it dies.
void destroyObject(Operation operation)
{
    auto block = findClassObject(operation).target;
    destroyingByHand = true;
    destroy(cast(Object) block.handle);
    destroyingByHand = false;
    block.destroyed = true;
    block.runsSoFar = block.runsAtDeath;
    check(atomicLoad(block.runs) == block.runsSoFar, "destroy runs the destructor");
    block.fill(0, block.shadow.length);
    block.cells[] = Reference();
    // destroy() cleared the tag, without which a second run would not be counted.
    if (block.runsAtDeath) (cast(size_t*) block.data)[-1] = tagOf(cast(Id)(block - blocks.ptr));
}

void synchronize(Operation operation)
{
    auto block = findClassObject(operation).target;
    synchronized (cast(Object) block.handle)
        check((GC.getAttr(block.base) & GC.BlkAttr.FINALIZE) != 0,
            "an object with a monitor is finalizable");
}

void runFinalizers(Operation operation)
{
    joinRival();  // Stock would read the vtable pointer of an object that is still being made.
    const first = blockCount, runsBefore = unloadedRuns;
    foreach (i; 0 .. 1 + operation.amount % 3)
    {
        auto object = new Unloaded;
        object.tag = tagOf(enter(Kind.object, cast(void*) object, &object.tag, 0, 0));
        blocks[blockCount - 1].runsAtDeath = 1;
    }
    onRequest({ GC.runFinalizers((cast(void*) typeid(Unloaded).destructor)[0 .. 1]); });
    check(unloadedRuns - runsBefore == blockCount - first,
        "runFinalizers finalizes reachable objects");
    foreach (ref block; blocks[first .. blockCount]) block.retire();
}
