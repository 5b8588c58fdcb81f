// Everyday uses of many threads and fibers, on which a collector can lose to stock.
// Usage: crowds SHAPE [times the usual size]
import core.sync.barrier : Barrier;
import core.sync.semaphore : Semaphore;
import core.thread : Fiber, Thread, thread_joinAll;
import core.time : msecs;
import std.array : split;
import std.concurrency : receiveOnly, send, spawn;
import std.conv : text, to;
import std.stdio : writeln;

__gshared size_t scale = 1;
__gshared Barrier everyone;
ubyte[] reply;

size_t answerRequest()
{
    string[string] headers;
    foreach (k; 0 .. 30) headers[text("header-", k)] = text(k);
    string page;
    foreach (name, value; headers) page ~= name ~ ": " ~ value ~ "\r\n";
    return page.split("\r\n").length;
}

size_t inThreads(size_t count, void function() job)
{
    everyone = new Barrier(cast(uint) count);
    foreach (_; 0 .. count) new Thread(job, 256 << 10).start();
    thread_joinAll();
    return count;
}

struct Shapes
{
static:
    // A thread for each connection, which answers one request and then waits.
    size_t connections()
    {
        return inThreads(2000 * scale, { answerRequest(); everyone.wait(); });
    }

    // Workers that each drop a large reply ten times a second.
    size_t replies()
    {
        return inThreads(200 * scale, {
            foreach (_; 0 .. 10) { reply = new ubyte[128 << 10]; Thread.sleep(100.msecs); }
        });
    }

    // A pool whose workers each have one burst of blocks of every size, and then wait.
    size_t pool()
    {
        return inThreads(300 * scale, {
            foreach (size; 1 .. 3000) reply = new ubyte[size];
            everyone.wait();
        });
    }

    // Far more busy threads than there are cores.
    size_t busy()
    {
        return inThreads(64, { foreach (_; 0 .. 500 * scale) answerRequest(); });
    }

    // A short-lived thread for each task.
    size_t tasks()
    {
        foreach (_; 0 .. 5000 * scale) new Thread({ answerRequest(); }).start().join();
        return scale;
    }

    // One thread makes what another drops.
    size_t pipeline()
    {
        const count = 300_000 * scale;
        __gshared Semaphore room;
        room = new Semaphore(100);
        auto consumer = spawn((size_t count) {
            foreach (_; 0 .. count) { receiveOnly!string; room.notify(); }
        }, count);
        foreach (i; 0 .. count) { room.wait(); consumer.send(text("message ", i)); }
        thread_joinAll();
        return count;
    }

    // A fiber for each request, left to the collector.
    size_t generators()
    {
        foreach (_; 0 .. 30_000 * scale) new Fiber(function { answerRequest(); }, 64 << 10).call();
        return scale;
    }
}

int main(string[] args)
{
    if (args.length > 2) scale = args[2].to!size_t;
    static foreach (name; __traits(allMembers, Shapes))
        if (args[1] == name) { writeln(__traits(getMember, Shapes, name)()); return 0; }
    return 2;
}
