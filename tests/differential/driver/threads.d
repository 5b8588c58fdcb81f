// Operations that have the next few operations performed somewhere else.
module threads;

import core.thread : Fiber, Thread;
import interpreter : performNext;
import sequence : Operation;

/// True on a thread that onThread started.
bool onGuestThread;

void onThread(Operation operation)
{
    const count = 1 + operation.choice % 256;
    new Thread({
        onGuestThread = true;
        performNext(count);
    }).start().join();
}

void onFiber(Operation operation)
{
    const count = 1 + operation.choice % 256;
    auto fiber = new Fiber({ performNext(count); }, 256 << 10);
    fiber.call();
}
