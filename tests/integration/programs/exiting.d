// Calls exit() while other threads allocate.
import core.stdc.stdlib : exit;
import core.sys.posix.unistd : usleep;
import core.thread;
import support;

class Mortal
{
    ~this() {}
}

// Keeps the runtime in the middle of its exit for long enough that the others would collect.
class Slow
{
    ~this() { usleep(5000); }
}

__gshared Node* kept;
__gshared Slow slow;

void main()
{
    kept = makeList(100);
    slow = new Slow;
    foreach (i; 0 .. 3)
    {
        auto thread = new Thread({
            for (;; sink = cast(void*) new Mortal) assert(isIntact(makeList(1000), 1000) && isIntact(kept, 100));
        });
        thread.isDaemon = true;
        thread.start();
    }
    Thread.sleep(5.msecs);
    exit(0);
}
