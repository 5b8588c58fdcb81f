// Every sort of memory that holds roots. Each is a block of the model.
module roots;

import core.memory : GC;
import core.stdc.stdlib : calloc;
import core.stdc.string : memcpy;
import core.sync.semaphore : Semaphore;
import core.thread : Fiber, Thread;
import graph, model;
import sequence : Operation;

private enum cellCount = 12;
alias Cells = void*[cellCount];

private enum Holder : Id
{
    staticData = 1, ownTls, ownStack, rootSet, range, fiberStack, sleeperStack, sleeperTls,
}

static assert(Holder.max == holderCount);

private __gshared Cells inStaticData;
private Cells inTls;
private __gshared Fiber suspended;
private __gshared Sleeper sleeper;

/// Copies a holder's cells to other memory, which the collector must already be scanning.
private void moveTo(Holder holder, void* memory)
{
    memcpy(memory, blocks[holder].shadow.ptr, Cells.sizeof);
    blocks[holder].data = cast(ubyte*) memory;
}

/// A thread that waits, with roots on its stack and in its TLS.
private final class Sleeper : Thread
{
    Semaphore ready, dismissed;

    this()
    {
        super(&hold);
        ready = new Semaphore;
        dismissed = new Semaphore;
        start();
        ready.wait();
    }

    void hold()
    {
        Cells onStack;
        moveTo(Holder.sleeperStack, &onStack);
        moveTo(Holder.sleeperTls, &inTls);
        ready.notify();
        dismissed.wait();
        onStack[] = null;
    }

    void dismiss()
    {
        dismissed.notify();
        join();
    }
}

private void replaceSleeper()
{
    auto former = sleeper;
    sleeper = new Sleeper;
    if (former) former.dismiss();
}

private void replaceFiber()
{
    static void hold()
    {
        Cells onStack;
        moveTo(Holder.fiberStack, &onStack);
        Fiber.yield();
    }

    auto former = suspended;
    suspended = new Fiber(&hold, 64 << 10);
    suspended.call();
    if (former) former.call();
}

/// The former range is left as it is, so that scanning it would keep garbage alive.
private void replaceRange()
{
    auto former = blocks[Holder.range].data;
    auto memory = calloc(1, Cells.sizeof);
    GC.addRange(memory, Cells.sizeof);
    moveTo(Holder.range, memory);
    GC.removeRange(former);
}

void openRoots(ref Cells onStack)
{
    foreach (id; Holder.min .. Holder.max + 1)
    {
        const kind = id == Holder.rootSet ? Kind.rootSet : Kind.holder;
        enter(kind, null, null, Cells.sizeof, cellCount);
        blocks[id].shadow[] = 0;
    }
    moveTo(Holder.staticData, &inStaticData);
    moveTo(Holder.ownTls, &inTls);
    moveTo(Holder.ownStack, &onStack);
    moveTo(Holder.rootSet, calloc(1, Cells.sizeof));
    replaceRange();
    replaceFiber();
    replaceSleeper();
}

void relocateRoots(Operation operation)
{
    import threads : onGuestThread;

    // A fiber must be resumed on the thread that started it.
    if (operation.choice % 3 == 0 && !onGuestThread) replaceFiber();
    else if (operation.choice % 3 == 1) replaceSleeper();
    else replaceRange();
}

/// Makes garbage that was a root, or in a range, for a moment. It would stay if either were kept.
void registerBriefly(Operation operation)
{
    import objects : create;

    foreach (i; 0 .. mostBlocksPerOperation)
    {
        auto object = blocks[create!1(operation.choice + i)].handle;
        if (operation.choice % 2)
        {
            GC.addRoot(object);
            GC.removeRoot(object);
            continue;
        }
        auto cell = cast(void**) calloc(1, wordSize);
        GC.addRange(cell, wordSize);
        *cell = object;
        GC.removeRange(cell);
    }
}

void clearRoots()
{
    foreach (Id id; Holder.min .. Holder.max + 1)
        foreach (cell; 0 .. cellCount) store(Place(id, cell), Reference());
}

void closeRoots()
{
    sleeper.dismiss();
    suspended.call();
}
