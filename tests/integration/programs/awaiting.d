// Nearly fills a heap of 64 MiB, and then makes garbage that only slow destructors stand in the way of.
import core.sys.posix.unistd : usleep;
import core.thread;
import support;

class Owner
{
    ubyte[] buffer;
    this() { buffer = new ubyte[1 << 20]; }
    ~this() { usleep(500); }
}

__gshared Node* ballast;

void main()
{
    ballast = makeList(3_000_000);
    auto threads = new ThreadGroup;
    foreach (i; 0 .. 3) threads.create({ foreach (k; 0 .. 60) sink = cast(void*) new Owner; });
    threads.joinAll();
}
