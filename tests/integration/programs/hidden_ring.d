// Pointers to young blocks reach an old one through an io_uring that has neither a descriptor nor a
// mapping, on a thread that never allocates.
import core.memory : GC;
import core.sync.semaphore : Semaphore;
import core.sys.posix.unistd : pipe, write;
import core.thread : Thread;
import support;

extern (C)
{
    void keep_the_ring_in_own_memory();
    int register_with_a_ring(void* memory, size_t size);
    int give_up_the_descriptor();
    void read_through_the_ring(int from, Node** to);
}

enum notOffered = 77, rounds = 10, stride = 1024;
__gshared Node*[] old;
__gshared Node* lately;
__gshared bool hasRing;

int main()
{
    old = new Node*[1 << 17];
    int[2] ends;
    pipe(ends);
    auto sent = new Semaphore, received = new Semaphore;
    auto reader = new Thread({
        keep_the_ring_in_own_memory();
        hasRing = register_with_a_ring(old.ptr, old.length * size_t.sizeof) && give_up_the_descriptor();
        received.notify();
        foreach (round; 0 .. hasRing ? rounds : 0)
        {
            sent.wait();
            read_through_the_ring(ends[0], &old[round * stride]);
            received.notify();
        }
    }).start();
    received.wait();
    if (!hasRing) return notOffered;
    foreach (round; 0 .. rounds)
    {
        churn(40_000);
        lately = makeList(100, round);
        write(ends[1], &lately, lately.sizeof);
        sent.notify();
        received.wait();
        lately = null;
        scrubStack();
    }
    churn(40_000);
    reader.join();
    foreach (round; 0 .. rounds)
        if (!isIntact(old[round * stride], 100, round)) return 1;
    return 0;
}
