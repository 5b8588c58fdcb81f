// dgcx's stopper beside the runtime's own thread machinery.
import core.atomic;
import core.memory : GC;
import core.sync.condition, core.sync.mutex;
import core.sys.posix.pthread;
import core.sys.posix.signal;
import core.sys.posix.sys.wait : waitpid;
import core.sys.posix.unistd : _exit, fork;
import core.thread;
import support;

shared bool stop;
shared size_t progress, doneAllocating;

void keepBusy()
{
    auto list = makeList(500, 3);
    atomicOp!"+="(doneAllocating, 1);
    while (!atomicLoad(stop))
    {
        atomicOp!"+="(progress, 1);
        if (atomicLoad(progress) % 1000 == 0) Thread.sleep(1.usecs);
    }
    assert(isIntact(list, 500, 3));
}

struct Cases
{
static:
    void theProgramStopsTheWorldItself()
    {
        auto threads = [new Thread(&keepBusy).start(), new Thread(&keepBusy).start()];
        // On either collector, a thread that is suspended while it allocates holds up a collection.
        while (atomicLoad(doneAllocating) != threads.length) Thread.yield();
        foreach (round; 0 .. 50)
        {
            for (const seen = atomicLoad(progress); atomicLoad(progress) == seen;) Thread.yield();
            GC.collect();
            thread_suspendAll();
            const frozen = atomicLoad(progress);
            size_t ranges;
            thread_scanAll((void* begin, void* end) { ++ranges; });
            GC.collect();
            assert(ranges >= 3 && atomicLoad(progress) == frozen);
            thread_resumeAll();
            churn(500);
        }
        atomicStore(stop, true);
        foreach (thread; threads) thread.join();
    }

    void aChildFinalizesNothingThatAnotherThreadWasConstructing()
    {
        static class Unfinished
        {
            bool isWhole;

            this()
            {
                atomicOp!"+="(progress, 1);
                while (!atomicLoad(stop)) Thread.yield();
                isWhole = true;
            }

            ~this() { if (!isWhole) _exit(1); }
        }

        auto threads = new ThreadGroup;
        foreach (i; 0 .. 4) threads.create({ assert(new Unfinished().isWhole); });
        while (atomicLoad(progress) != 4) Thread.yield();
        const child = fork();
        if (child == 0)
        {
            GC.collect();
            _exit(0);
        }
        int status;
        assert(waitpid(child, &status, 0) == child);
        atomicStore(stop, true);
        threads.joinAll();
        assert(status == 0);
    }

    void anAttachedThreadMayExitWithoutDetaching()
    {
        extern (C) static void* foreign(void*)
        {
            thread_attachThis();
            return isIntact(makeList(2000), 2000) ? cast(void*) 1 : null;
        }
        foreach (i; 0 .. 30)
        {
            pthread_t thread;
            void* result;
            assert(pthread_create(&thread, null, &foreign, null) == 0);
            pthread_join(thread, &result);
            GC.collect();
            assert(result !is null && Thread.getAll().length == 1);
        }
    }

    void fibersAreStoppedInMidSwitch()
    {
        static void switchForEver()
        {
            auto own = makeList(20, 1);
            auto fiber = new Fiber(delegate() {
                for (;;)
                {
                    auto list = makeList(3, 2);
                    foreach (i; 0 .. 50) Fiber.yield();
                    assert(isIntact(list, 3, 2));
                }
            }, 65_536);
            while (!atomicLoad(stop)) fiber.call();
            assert(isIntact(own, 20, 1));
        }
        auto thread = new Thread(&switchForEver).start();
        foreach (i; 0 .. 500) { GC.collect(); churn(20); }
        atomicStore(stop, true);
        thread.join();
    }

    void idleThreadsKeepTheirData()
    {
        auto mutex = new Mutex;
        auto wake = new Condition(mutex);
        Thread[] threads;
        foreach (i; 0 .. 20)
            threads ~= new Thread({
                auto list = makeList(300, 5);
                atomicOp!"+="(progress, 1);
                synchronized (mutex) while (!atomicLoad(stop)) wake.wait();
                assert(isIntact(list, 300, 5));
            }).start();
        while (atomicLoad(progress) < 20) Thread.yield();
        foreach (i; 0 .. 5) { collect(); churn(); }
        synchronized (mutex) { atomicStore(stop, true); wake.notifyAll(); }
        foreach (thread; threads) thread.join();
    }

    void theProgramMayTakeOrResetTheSignal()
    {
        extern (C) static void intruder(int) nothrow @nogc { assert(0); }
        auto thread = new Thread({ while (!atomicLoad(stop)) atomicOp!"+="(progress, 1); }).start();
        while (atomicLoad(progress) == 0) Thread.yield();
        GC.collect();
        signal(SIGRTMIN + 9, SIG_DFL);
        GC.collect();
        signal(SIGRTMIN + 9, &intruder);
        GC.collect();
        atomicStore(stop, true);
        thread.join();
    }
}

int main(string[] args) { return runCase!Cases(args); }
