// Uses the part of the dgcx module that its argument names.
import core.atomic;
import core.memory : GC;
import core.stdc.errno;
import core.sys.posix.signal;
import core.thread;
import core.time;
import std.algorithm : count;
import std.exception : collectException, ErrnoException;
import std.stdio : writeln;
static import std.file;

import dgcx;

interface Named { int id(); }

class Node : Named
{
    int number;
    this(int number) { this.number = number; }
    int id() { return number; }
    T opCast(T)() { assert(0); }
}

// What a thread that has ended allocated is on no stack.
void elsewhere(void delegate() work) { new Thread(work).start().join(); }

void statistics()
{
    assert(isActive);
    const before = stats;
    auto block = new ubyte[1 << 20];
    GC.collect();
    const after = stats;
    assert(after.collections > before.collections);
    assert(after.allocatedBytes >= before.allocatedBytes + block.length);
    assert(after.usedBytes >= block.length && GC.addrOf(block.ptr));
    assert(after.totalPause >= after.longestPause && after.longestPause > Duration.zero);
}

void weakReferences()
{
    auto node = new Node(7);
    auto number = new int(8);
    auto toNode = weak(node), toNamed = weak!Named(node), toNumber = weak(number);
    auto toConstant = weak!(const Node)(node);
    Weak!Node[] dropped;
    elsewhere({ foreach (i; 0 .. 100) dropped ~= weak(new Node(i)); });
    GC.collect();
    assert(dropped.count!(reference => reference.get is null) > 90);
    assert(toNode.get is node && toConstant.get is node && toNamed.get.id == 7);
    assert(toNumber.get is number && weak!Node(null).get is null);
    GC.free(number);
    assert(toNumber.get is null);

    // The collector finalizes the references themselves.
    elsewhere({ foreach (i; 0 .. 10_000) weak(node); });
    GC.collect();
    assert(toNode.get is node);
}

// sigtimedwait is not among the wrapped calls, so a collection's signal would end it with EINTR.
void blockingRegions()
{
    shared bool done;
    auto collector = new Thread({
        while (!atomicLoad(done))
        {
            GC.collect();
            Thread.sleep(2.msecs);
        }
    }).start();
    scope (exit)
    {
        atomicStore(done, true);
        collector.join();
    }
    sigset_t none;
    sigemptyset(&none);
    auto timeout = timespec(0, 20_000_000);
    for (const start = stats.collections; stats.collections < start + 5;)
        assert(blocking(() => sigtimedwait(&none, null, &timeout)) == -1 && errno == EAGAIN);

    bool called;
    blocking({ called = true; });
    assert(called);
    safepoint();
}

void callbacks()
{
    Event[] events;
    auto subscription = onCollection((event) { events ~= event; });
    elsewhere({ foreach (i; 0 .. 1000) new Node(i); });
    GC.collect();
    subscription.cancel();
    subscription.cancel();
    GC.collect();
    assert(events.length == 2 && events[0].phase == Event.Phase.begin);
    with (events[1])
        assert(phase == Event.Phase.end && liveBytes && reclaimedBytes && pause > Duration.zero);

    int calls;
    Subscription once;
    once = onCollection((event) { ++calls; once.cancel(); });
    GC.collect();
    assert(calls == 1);

    foreach (phase; [Event.Phase.begin, Event.Phase.end])
    {
        auto failing = onCollection((event) { assert(event.phase != phase, "on purpose"); });
        assert(collectException!Error(GC.collect()).msg == "on purpose");
        failing.cancel();
        elsewhere({ GC.collect(); });
    }

    // This one is dropped, and stays registered through the exit.
    static shared int ends;
    elsewhere({ onCollection((event) { atomicOp!"+="(ends, event.phase == Event.Phase.end); }); });
    foreach (i; 0 .. 3)
        GC.collect();
    assert(ends == 3);
}

__gshared Node[] held;

void snapshots()
{
    foreach (i; 0 .. 1000)
        held ~= new Node(i);
    snapshot("module.heap");
    assert(collectException!ErrnoException(snapshot("missing/module.heap")).errno == ENOENT);
}

void onStock()
{
    assert(!isActive && stats == Stats.init);
    Weak!Node reference;
    elsewhere({ reference = weak(new Node(7)); });
    auto subscription = onCollection(delegate(event) { assert(0); });
    GC.collect();
    subscription.cancel();
    assert(reference.get.id == 7 && blocking(() => 3) == 3);
    assert(collectException!ErrnoException(snapshot("stock.heap")).errno == ESRCH);
    assert(!std.file.exists("stock.heap"));
}

void main(string[] arguments)
{
    auto cases = [
        "statistics": &statistics, "weak": &weakReferences, "blocking": &blockingRegions,
        "callbacks": &callbacks, "snapshots": &snapshots, "stock": &onStock,
    ];
    cases[arguments[1]]();
    writeln(arguments[1], " passed");
}
