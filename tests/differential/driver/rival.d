// A thread that allocates and collects beside the sequence, and so stops it at any instruction.
// It checks its own data, and is no part of the model.
module rival;

import core.memory : GC;
import core.thread : Thread;
import guard : onRequest;
import random, report;
import sequence : Operation;

private __gshared Thread running;
__gshared size_t rivalsStarted;

/// Depends only on the sequence, not on how far the thread has come.
bool rivalIsRunning() { return running !is null; }

private struct Link
{
    Link* next;
    ubyte[] bytes;
}

private void compete(uint seed)
{
    auto random = Random(seed);
    Link*[16] lists;
    foreach (round; 0 .. 2000)
    {
        const index = random.below(lists.length);
        if (random.oneIn(32))
        {
            for (; lists[index]; lists[index] = lists[index].next)
                foreach (each; lists[index].bytes)
                    check(each == 0x80 + index, "another thread's data is intact");
        }
        lists[index] = new Link(lists[index], new ubyte[1 + random.below(300)]);
        lists[index].bytes[] = cast(ubyte)(0x80 + index);
        GC.malloc(1 + random.below(2000), GC.BlkAttr.NO_SCAN);
        if (round == 1000 && seed % 2) onRequest({ GC.collect(); });
    }
}

void startRival(Operation operation)
{
    joinRival();
    const seed = operation.choice;
    ++rivalsStarted;
    running = new Thread({ compete(seed); }).start();
}

void joinRival()
{
    if (running) running.join();
    running = null;
}
