// Threads start, end, attach, detach, fork, switch fibers, take signals and call malloc, under
// constant collection. Usage: soak SECONDS [patient]
import core.atomic;
import core.memory : GC;
import core.stdc.stdio : fclose, fopen, fscanf, printf;
import core.stdc.stdlib : atoi, free, malloc;
import core.sys.posix.pthread;
import core.sys.posix.signal;
import core.sys.posix.sys.wait : waitpid;
import core.sys.posix.unistd : _exit, fork;
import core.thread;
import core.stdc.errno;
import support;

shared bool stop;
shared size_t[7] rounds;

void check(size_t length)
{
    auto list = makeList(length, length);
    churn(30);
    assert(isIntact(list, length, length));
}

void startAndEnd() { new Thread({ check(300); }).start().join(); }

void attachAndDetach()
{
    extern (C) static void* foreign(void* detaches)
    {
        thread_attachThis();
        check(300);
        if (detaches) thread_detachThis();
        return null;
    }
    pthread_t thread;
    assert(pthread_create(&thread, null, &foreign, cast(void*)(atomicLoad(rounds[1]) % 2)) == 0);
    pthread_join(thread, null);
}

void forkAndWait()
{
    auto list = makeList(500);
    const child = fork();
    if (child == 0)
    {
        GC.collect();
        churn();
        _exit(isIntact(list, 500) ? 0 : 1);
    }
    int status = -1;
    while (waitpid(child, &status, 0) < 0) assert(errno == EINTR);
    assert(status == 0);
    Thread.sleep(20.msecs);
}

void switchFibers()
{
    auto fiber = new Fiber(delegate() {
        auto list = makeList(50, 1);
        foreach (i; 0 .. 200) Fiber.yield();
        assert(isIntact(list, 50, 1));
    }, 65_536);
    while (fiber.state != Fiber.State.TERM) { fiber.call(); check(2); }
}

void callMalloc()
{
    auto list = makeList(100);
    foreach (size; 1 .. 500) free(sink = malloc(size * 40));
    Thread.sleep(50.usecs);
    assert(isIntact(list, 100));
}

__gshared bool isPatient;

// GC.collect abandons a concurrent cycle, so a patient thread now and then lets some of them end.
void collectAgain()
{
    GC.collect();
    if (!isPatient || atomicLoad(rounds[5]) % 64) return;
    const enough = GC.profileStats.numCollections + 8;
    while (GC.profileStats.numCollections < enough && !atomicLoad(stop)) Thread.sleep(1.msecs);
}

extern (C) void onSignal(int) nothrow @nogc { atomicOp!"+="(rounds[6], 1); }

__gshared pthread_t[6] handles;

void repeat(size_t index, alias step)()
{
    // Half of them take their signals on an alternate stack.
    auto alternate = stack_t(malloc(1 << 17), 0, 1 << 17);
    if (index % 2) sigaltstack(&alternate, null);
    handles[index] = pthread_self();
    for (; !atomicLoad(stop); atomicOp!"+="(rounds[index], 1)) step();
}

size_t residentKibibytes()
{
    size_t pages;
    auto file = fopen("/proc/self/statm", "r");
    fscanf(file, "%*zu %zu", &pages);
    fclose(file);
    return pages * 4;
}

void main(string[] args)
{
    isPatient = args.length > 2;
    sigaction_t action;
    action.sa_handler = &onSignal;
    action.sa_flags = SA_ONSTACK | SA_RESTART;
    sigaction(SIGURG, &action, null);
    Thread[] threads;
    foreach (run; [&repeat!(0, startAndEnd), &repeat!(1, attachAndDetach), &repeat!(2, forkAndWait),
            &repeat!(3, switchFibers), &repeat!(4, callMalloc), &repeat!(5, collectAgain)])
        threads ~= new Thread(run).start();
    const start = MonoTime.currTime;
    const tenth = atoi((args[1] ~ '\0').ptr).seconds / 10;
    bool allRan() { foreach (ref count; rounds) if (atomicLoad(count) == 0) return false; return true; }
    size_t[10] resident;
    foreach (i, ref sample; resident)
    {
        while (MonoTime.currTime < start + tenth * (i + 1) || !allRan())
        {
            foreach (handle; handles) if (handle) pthread_kill(handle, SIGURG);
            Thread.sleep(500.usecs);
        }
        sample = residentKibibytes();
    }
    atomicStore(stop, true);
    foreach (thread; threads) thread.join();
    foreach (count; rounds) printf("%zu ", cast(size_t) count);
    printf("\n");
    foreach (sample; resident) printf("%zu ", sample);
    printf("\n");
}
