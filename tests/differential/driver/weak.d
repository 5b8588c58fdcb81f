// Destructors that observe when they run, through a table of weak references that they clear.
//
// These objects are no part of the model.
module weak;

import audit : collectFully;
import control : litter, provokeCollection, withCollectionsDisabled;
import core.atomic;
import core.memory : GC;
import core.stdc.stdlib : calloc;
import core.stdc.string : strrchr;
import core.sync.semaphore : Semaphore;
import core.sys.posix.fcntl : O_RDONLY, open;
import core.sys.posix.pthread : pthread_self, pthread_t;
import core.sys.posix.time : clock_gettime, clockid_t, timespec;
import core.sys.posix.unistd : close, pread;
import core.thread : Thread;
import core.time : usecs;
import guard : checkDestructorMayRun;
import model : oldestRuntime;
import report;
import rival : joinRival;
import sequence : Operation;

private struct Entry
{
    shared size_t object;  // Until its destructor has run.
    shared bool held;
    void* former;
}

// More than a collector would finalize at a time, if it did so in batches.
private enum entryCount = 6000;

private __gshared Entry[] table;  // In C memory, which keeps nothing alive.
private __gshared void*[256] holders;

private final class Resource
{
    Entry* entry;
    size_t epitaph;

    ~this()
    {
        checkDestructorMayRun();
        check(!atomicLoad(entry.held), "an object that is taken from a weak table is alive");
        if (cas(&watcher.armed, true, false)) watcher.overlapWith(entry);
        epitaph = ~cast(size_t) entry;
        atomicStore(entry.object, size_t(0));
    }
}

void releaseResources()
{
    foreach (ref entry; table) atomicStore!(MemoryOrder.rel)(entry.held, false);
    holders[] = null;
}

/// Fills the table with garbage.
private void refill(size_t count)
{
    if (!table.length) table = (cast(Entry*) calloc(entryCount, Entry.sizeof))[0 .. entryCount];
    releaseResources();
    foreach (ref entry; table[0 .. count])
    {
        if (atomicLoad(entry.object)) continue;
        auto resource = new Resource;
        resource.entry = &entry;
        entry.former = cast(void*) resource;
        atomicStore(entry.object, cast(size_t) entry.former);
    }
}

/// Holds objects that the table still has, until the next refill. A thread that is not alone must
/// query each, and then look again.
private void takeSurvivors(bool alone)
{
    size_t count;
    foreach (ref entry; table)
    {
        auto object = cast(void*) atomicLoad(entry.object);
        if (object is null || count == holders.length) continue;
        holders[count] = object;
        if (!alone) ask(0, object);
        if (!atomicLoad(entry.object)) holders[count] = null;
        else
        {
            atomicStore(entry.held, true);
            ++count;
        }
    }
}

/// The place of a finalized object may have a new owner, but not the old contents in such a block.
private void checkFinalizedAreGone()
{
    if (oldestRuntime) return;  // Stock 2.076 takes a small free block for an allocated one.
    foreach (ref entry; table)
    {
        if (entry.former is null || atomicLoad(entry.object)) continue;
        auto info = GC.query(entry.former);
        check(info.base !is entry.former || info.size != 32
            || (cast(Resource) entry.former).epitaph != ~cast(size_t)&entry,
            "a finalized block is gone");
    }
}

private void forgetFinalized()
{
    foreach (ref entry; table) entry.former = null;
}

/// Goes on straight after a collection, where destructors that were left over would show.
void useWeakTable(Operation operation)
{
    joinRival();
    forgetFinalized();
    refill(entryCount);
    provokeCollection();
    if (operation.choice % 3 == 0) withCollectionsDisabled({ litter(operation); });
    else if (operation.choice % 3 == 1) checkFinalizedAreGone();
    takeSurvivors(true);
}

private enum questionCount = 4;
private shared size_t answer;  // Keeps the calls, which are declared pure, in their place.

private void ask(uint question, void* object)
{
    atomicStore(answer, question == 0 ? cast(size_t)(GC.addrOf(object) !is null)
        : question == 1 ? GC.query(object).size
        : question == 2 ? GC.sizeOf(object) : GC.getAttr(object));
}

private extern (C) int pthread_getcpuclockid(pthread_t, clockid_t*);

/// A second thread, which calls the collector while a destructor is running.
private struct Watcher
{
    shared bool armed, asking;
    Semaphore ready, called;
    Entry* dying;
    int status;  // Its file in /proc.
    clockid_t processorClock;

    void run(uint question)
    {
        status = open("/proc/thread-self/stat", O_RDONLY);
        pthread_getcpuclockid(pthread_self(), &processorClock);
        ready.notify();
        called.wait();
        if (dying is null) return;
        auto object = cast(void*) atomicLoad(dying.object);
        atomicStore(asking, true);
        if (question < questionCount)
        {
            ask(question, object);
            check(!atomicLoad(dying.object), "a query waits for the destructors in progress");
        }
        else
        {
            GC.disable();
            check(!atomicLoad(dying.object), "GC.disable waits for the destructors in progress");
            GC.enable();
        }
        takeSurvivors(false);
    }

    bool isAsleep()
    {
        char[128] line = 0;
        if (pread(status, line.ptr, line.length - 1, 0) <= 0) assert(0);
        return strrchr(line.ptr, ')')[2] == 'S';
    }

    long microsecondsRun()
    {
        timespec time;
        clock_gettime(processorClock, &time);
        return time.tv_sec * 1_000_000 + time.tv_nsec / 1000;
    }

    /// Keeps a destructor running until the thread sleeps in its call, or spins as stock does. To
    /// leave too soon could hide a fault, but never invent one.
    void overlapWith(Entry* entry)
    {
        dying = entry;
        called.notify();
        while (!atomicLoad(asking)) Thread.sleep(20.usecs);
        for (const enough = microsecondsRun + 100; !isAsleep && microsecondsRun < enough;)
            Thread.sleep(20.usecs);
    }
}

private __gshared Watcher watcher;

void watchDestructors(Operation operation)
{
    joinRival();
    const question = operation.choice % 2 ? questionCount : operation.choice / 2 % questionCount;
    watcher = Watcher(false, false, new Semaphore(0), new Semaphore(0));
    auto thread = new Thread({ watcher.run(question); }).start();
    watcher.ready.wait();
    refill(holders.length);
    atomicStore(watcher.armed, true);
    if (operation.path % 4 == 0) collectFully();
    else provokeCollection();
    if (cas(&watcher.armed, true, false)) watcher.called.notify();  // None has died yet.
    thread.join();
    close(watcher.status);
}

private enum ownedBytes = 4096;
private shared size_t ownersDestroyed;

private final class Owner
{
    void* owned;
    ~this() { atomicOp!"+="(ownersDestroyed, 1); }
}

private __gshared Owner[128] owners;

void discardOwners(Operation)
{
    joinRival();
    foreach (ref owner; owners)
    {
        owner = new Owner;
        owner.owned = GC.malloc(ownedBytes, GC.BlkAttr.NO_SCAN);
    }
    collectFully();
    const usedBefore = GC.stats.usedSize, destroyedBefore = atomicLoad(ownersDestroyed);
    owners[] = null;
    collectFully();
    // A stale word may keep a block whose owner has gone, but not half of them.
    const freed = (atomicLoad(ownersDestroyed) - destroyedBefore) / 2 * ownedBytes;
    check(GC.stats.usedSize + freed <= usedBefore, "what destroyed objects owned is not used");
}
