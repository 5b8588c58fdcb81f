// Collections of a small heap beside 200 threads that are idle in condition waits: the cost of
// stopping the world. Standard error gets the median time of one collection.
import core.memory : GC;
import core.sync.condition : Condition;
import core.sync.mutex : Mutex;
import core.thread : Thread;
import core.time : MonoTime, msecs;
import std.algorithm.sorting : sort;
import std.stdio : stderr, writeln;

void main()
{
    auto mutex = new Mutex;
    auto wake = new Condition(mutex);
    bool done;
    int waiting;
    Thread[] idlers;
    foreach (_; 0 .. 200)
        idlers ~= new Thread({ synchronized (mutex) for (++waiting; !done;) wake.wait(); }).start();
    for (bool ready; !ready; Thread.sleep(1.msecs)) synchronized (mutex) ready = waiting == 200;

    long[101] times;
    foreach (ref time; times)
    {
        Thread.sleep(2.msecs);
        const start = MonoTime.currTime;
        GC.collect();
        time = (MonoTime.currTime - start).total!"nsecs";
    }
    synchronized (mutex) { done = true; wake.notifyAll(); }
    foreach (idler; idlers) idler.join();
    writeln(waiting);
    stderr.writefln("collect_ms=%.4f", sort(times[])[$ / 2] / 1e6);
}
