// Everyday causes of pauses and growth, each of which the tools must name.
module ailments;

import core.memory : GC;
import core.stdc.stdio : fflush, getchar, printf, puts, stdout;
import core.stdc.stdlib : exit, malloc;
import core.sys.posix.poll : poll, pollfd, POLLIN;
import core.thread : Fiber, Thread;
import core.time : msecs;
import std.socket : AddressFamily, Socket, SocketType, UnixAddress;
import support;

class Request { long[120] payload; }
class Item { long[6] payload; }
class Quick { ~this() { ++destroyed; } }
class Connection { ~this() { Thread.sleep(1.msecs); } }

class App
{
    Item[] few;
    Item[int] many;
    Request[] cache;
}

__gshared App app;
__gshared Fiber[] tasks;
__gshared size_t destroyed;

void litter(size_t count)
{
    foreach (i; 0 .. count)
        sink = cast(void*) new Request;
    sink = null;
}

void announce()
{
    puts("ready");
    fflush(stdout);
}

void announceAndWait()
{
    announce();
    getchar();
}

pragma(inline, false) void libraryHelper()
{
    GC.collect();
    sink = null;
}

pragma(inline, false) void awaitReply()
{
    Request[1] held = [new Request];
    Fiber.yield();
    sink = cast(void*) held[0];
}

pragma(inline, false) void fillCache(size_t count)
{
    app = new App;
    app.cache = new Request[count];
    foreach (ref entry; app.cache)
        entry = new Request;
}

struct Cases
{
static:
    // Each entry lives long enough to grow old.
    void boundedCache()
    {
        fillCache(20_000);
        foreach (i; 0 .. 600_000)
            app.cache[i % $] = new Request;
    }

    void mallocLeak()
    {
        foreach (i; 0 .. 1000)
        {
            litter(300);
            auto block = cast(ubyte*) malloc(100_000);
            block[0 .. 100_000] = 1;
            sink = block;
        }
    }

    void slowDestructors()
    {
        foreach (i; 0 .. 300)
        {
            sink = cast(void*) new Connection;
            foreach (j; 0 .. 20)
                sink = cast(void*) new Quick;
            litter(100);
        }
    }

    void collectsByHand()
    {
        app = new App;
        foreach (i; 0 .. 100_000)
            app.few ~= new Item;
        foreach (i; 0 .. 300)
            libraryHelper();
    }

    void parkedFibers()
    {
        foreach (i; 0 .. 500)
        {
            tasks ~= new Fiber(&awaitReply);
            tasks[$ - 1].call();
        }
        exit(0);
    }

    void oneOwner()
    {
        fillCache(2000);
        foreach (i; 0 .. 1000)
            app.few ~= new Item;
        foreach (i; 0 .. 39_000)
            app.many[i] = new Item;
        announceAndWait();
        foreach (i; 39_000 .. 60_000)
            app.many[i] = new Item;
        announceAndWait();
    }

    void peaks()
    {
        fillCache(60_000);
        litter(200_000);
        app.cache[] = null;
        litter(200_000);
    }

    // Until its input ends.
    void works()
    {
        fillCache(5000);
        GC.collect();
        announce();
        for (auto input = pollfd(0, POLLIN); poll(&input, 1, 1) == 0;)
            litter(300);
    }

    void dropsCacheAndWaits()
    {
        new Thread({
            fillCache(200_000);
            foreach (i; 0 .. 100)
                sink = cast(void*) new Quick;
            sink = null;
            app.cache[] = null;
        }).start().join();
        announceAndWait();
        printf("%zu destroyed meanwhile\n", destroyed);
        collect();
        printf("%zu destroyed later\n", destroyed);
    }

    // Until it is killed.
    void serves()
    {
        fillCache(5000);
        auto listener = new Socket(AddressFamily.UNIX, SocketType.STREAM);
        import core.sys.posix.unistd : unlink;
        unlink("socket");
        listener.bind(new UnixAddress("socket"));
        listener.listen(1);
        for (;;)
        {
            import std.socket : SocketAcceptException;
            try
            {
                auto client = listener.accept();
                litter(50_000);
                client.send("served\n");
                client.close();
            }
            catch (SocketAcceptException)
                continue;
        }
    }
}

int main(string[] args) { return runCase!Cases(args); }
