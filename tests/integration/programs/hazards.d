// Programs that the stock collector may hang or damage, and dgcx does not.
import core.atomic;
import core.memory : GC;
import core.stdc.stdlib : calloc, exit;
import core.sync.mutex, core.sync.semaphore;
import core.sys.posix.pthread;
import core.sys.posix.signal;
import core.sys.posix.sys.resource : rlimit, setrlimit;
import core.sys.posix.sys.wait : waitpid;
import core.sys.posix.unistd : _exit, fork, sleep;
import core.thread;
import support;

extern (C) int sigsuspend(const sigset_t*) nothrow;

int main(string[] args) { return runCase!Cases(args); }

class Counted
{
    static shared long alive;
    this() { atomicOp!"+="(alive, 1); }
    ~this() { atomicOp!"-="(alive, 1); }
}

class Failure : Exception
{
    static __gshared size_t deaths;
    size_t number;

    this(size_t number) { super("failure"); this.number = number; }
    ~this() { ++deaths; }
}

pragma(inline, false) void fail(size_t number) { throw new Failure(number); }

// Older runtimes chain the exceptions in flight in one function, so each caller gets its own.
pragma(inline, false) void failAndCatch(int line = __LINE__)(size_t number, scope void delegate() whileUnwinding)
{
    try
    {
        scope (exit) { scrubStack(); whileUnwinding(); }
        fail(number);
    }
    catch (Failure failure)
        assert(failure.number == number && failure.msg == "failure");
}

Thread startDaemon(void delegate() work)
{
    auto thread = new Thread(work);
    thread.isDaemon = true;
    return thread.start();
}

Object threadLocal;
shared size_t started;

struct Cases
{
static:
    void exceptionsInFlightStayAlive()
    {
        auto fibers = new Fiber[50];
        foreach (i, ref fiber; fibers)
        {
            fiber = (number => new Fiber(delegate { failAndCatch(number, { Fiber.yield(); }); }, 64 << 10))(i);
            fiber.call();
        }
        failAndCatch(100, {
            failAndCatch(101, {
                failAndCatch(102, {
                    collect();
                    new Thread({ GC.collect(); }).start().join();
                    churn();
                    assert(Failure.deaths == 0);
                });
            });
        });
        foreach (fiber; fibers) fiber.call();
    }

    void aRangeMayBeAddedAgainWithALargerSize()
    {
        sink = GC.malloc(1);
        auto slots = cast(Counted*) calloc(1000, 8);
        GC.addRange(slots, 100 * 8);
        GC.addRange(slots, 1000 * 8);
        foreach (i; 0 .. 1000) slots[i] = new Counted;
        collect();
        assert(Counted.alive == 1000);
        GC.removeRange(slots);
        collect();
        assert(Counted.alive < 10);
    }

    void threadsMayMaskEverySignal()
    {
        foreach (kind; 0 .. 4)
        {
            startDaemon((kind => delegate {
                sigset_t all;
                sigfillset(&all);
                pthread_sigmask(SIG_BLOCK, &all, null);
                atomicOp!"+="(started, 1);
                for (int taken; atomicLoad(started) != 0;)
                {
                    if (kind == 0) sleep(100);
                    if (kind == 1 && sigwait(&all, &taken) == 0) _exit(1);
                    if (kind == 2 && sigsuspend(&all) != 0) _exit(1);
                }
            })(kind));
            while (atomicLoad(started) == kind) Thread.yield();
            foreach (i; 0 .. 20) GC.collect();
        }
    }

    void noRealTimeSignalCanBeQueued()
    {
        enum RLIMIT_SIGPENDING = 11;
        rlimit none;
        assert(setrlimit(RLIMIT_SIGPENDING, &none) == 0);
        startDaemon({ for (;;) atomicStore(started, size_t(1)); });
        while (atomicLoad(started) == 0) Thread.yield();
        foreach (i; 0 .. 3) GC.collect();
    }

    void aChildSparesWhatOtherThreadsHeld()
    {
        static class Precious
        {
            static __gshared bool isInChild;
            ~this() { if (isInChild) _exit(1); }
        }

        auto done = new Semaphore;
        shared bool stop;
        auto waiting = new Thread({
            threadLocal = new Precious;
            auto held = new Mutex;
            held.lock();
            foreach (i; 0 .. 100) sink = cast(void*) new Mutex;
            atomicOp!"+="(started, 1);
            done.wait();
            held.unlock();
        }).start();
        auto running = new Thread({
            auto held = new Precious;
            foreach (i; 0 .. 100) sink = cast(void*) new Counted;
            atomicOp!"+="(started, 1);
            while (!atomicLoad(stop)) Thread.yield();
            sink = cast(void*) held;
        }).start();
        while (atomicLoad(started) != 2) Thread.yield();
        const child = fork();
        if (child == 0)
        {
            Precious.isInChild = true;
            const inherited = Counted.alive;
            foreach (i; 0 .. 1000) sink = cast(void*) new Counted;
            foreach (i; 0 .. 2) collect();
            exit(Counted.alive < inherited + 10 ? 0 : 2);
        }
        int status = -1;
        assert(waitpid(child, &status, 0) == child);
        done.notify();
        atomicStore(stop, true);
        waiting.join();
        running.join();
        assert(status == 0);
    }

    // The runtime takes an ending thread off its list, and then goes on using the object.
    void aThreadObjectOutlivesItsThread()
    {
        static class Watched : Thread
        {
            static shared size_t deaths, earlyDeaths;

            this(void delegate() work) { super(work); }
            ~this()
            {
                atomicOp!"+="(deaths, 1);
                if (isRunning) atomicOp!"+="(earlyDeaths, 1);
            }
        }

        // Nothing joins these, and the runtime must not end while they are still in it.
        static shared size_t ended;
        static extern (C) void noteEnd(void*) nothrow @nogc { atomicOp!"+="(ended, 1); }
        pthread_key_t key;
        assert(pthread_key_create(&key, &noteEnd) == 0);

        auto release = new Semaphore;
        foreach (i; 0 .. 20)
        {
            new Watched({
                pthread_setspecific(key, &key);
                thread_detachThis();
                atomicOp!"+="(started, 1);
                release.wait();
            }).start();
        }
        while (atomicLoad(started) != 20) Thread.yield();
        foreach (i; 0 .. 3) collect();
        assert(Watched.deaths == 0);
        foreach (i; 0 .. 20) release.notify();
        while (atomicLoad(ended) != 20 || atomicLoad(Watched.deaths) < 10) collect();
        assert(Watched.earlyDeaths == 0);
    }

    void threadsEndUnderConstantCollection()
    {
        shared bool stop;
        auto collector = new Thread({ while (!atomicLoad(stop)) GC.collect(); }).start();
        foreach (i; 0 .. 300)
        {
            new Thread({ int[] array; array ~= 1; atomicOp!"+="(started, 1); }).start();
            while (atomicLoad(started) + 4 < i) Thread.yield();
        }
        atomicStore(stop, true);
        collector.join();
    }
}
