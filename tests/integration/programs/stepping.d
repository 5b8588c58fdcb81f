// Stops a thread at every instruction of an allocation, and collects there. For x86-64.
//
// The trap flag steps the thread. At the chosen step its handler asks another thread to collect,
// and returns with the stop signal pending, so the signal lands on exactly that instruction.
import core.atomic;
import core.memory : GC;
import core.stdc.stdio : printf;
import core.sys.posix.sched : sched_yield;
import core.sys.posix.signal;
import core.sys.posix.ucontext;
import core.thread;
import support;

enum trapFlag = 0x100;
shared size_t stepsLeft, requested, completed;
shared bool stepping, stoppedExactly, finished;

bool anySignalIsPending() nothrow @nogc
{
    sigset_t pending;
    sigpending(&pending);
    return *cast(ulong*)&pending != 0;
}

extern (C) void onTrap(int, siginfo_t*, void* context)
{
    auto flags = &(cast(ucontext_t*) context).uc_mcontext.gregs[REG_EFL];
    *flags &= ~trapFlag;
    if (!atomicLoad(stepping))
        return;
    if (atomicOp!"-="(stepsLeft, 1) != 0)
    {
        *flags |= trapFlag;
        return;
    }
    atomicOp!"+="(requested, 1);
    // No signal comes while this thread is in a slow path. The step is then taken again.
    const deadline = MonoTime.currTime + 50.msecs;
    while (!anySignalIsPending() && MonoTime.currTime < deadline)
        sched_yield();
    atomicStore(stoppedExactly, anySignalIsPending());
}

void collectOnRequest()
{
    while (!atomicLoad(finished))
    {
        if (atomicLoad(requested) == atomicLoad(completed))
        {
            sched_yield();
            continue;
        }
        GC.collect();
        atomicOp!"+="(completed, 1);
    }
}

// Returns null if the allocation is over before this step.
pragma(inline, false) void* allocateAndStopAt(alias allocate)(size_t step)
{
    atomicStore(stepsLeft, step);
    atomicStore(stepping, true);
    raise(SIGTRAP);
    auto block = cast(void*) allocate();
    atomicStore(stepping, false);
    while (atomicLoad(completed) != atomicLoad(requested))
        sched_yield();
    if (atomicLoad(stepsLeft) == 0)
        return block;
    GC.addRoot(block);
    return null;
}

void stepThrough(alias allocate)()
{
    sigaction_t action;
    action.sa_sigaction = &onTrap;
    action.sa_flags = SA_SIGINFO;
    sigfillset(&action.sa_mask);
    sigaction(SIGTRAP, &action, null);
    auto collector = new Thread(&collectOnRequest).start();
    scope (exit)
    {
        atomicStore(finished, true);
        collector.join();
    }

    size_t step = 1;
    GC.addRoot(sink = cast(void*) allocate());
    for (void* block; (block = allocateAndStopAt!allocate(step)) !is null; step += stoppedExactly)
    {
        assert(GC.addrOf(block) !is null, "the new block was freed");
        assert(GC.addrOf(block) != GC.addrOf(sink), "the last block was handed out again");
        assert(!Finalized.any, "a block was finalized before or while it was handed out");
        GC.addRoot(sink = block);
    }
    printf("%zu steps\n", step - 1);
}

class Finalized
{
    static __gshared bool any;
    ~this() { any = true; }
}

struct Cases
{
static:
    void plain() { stepThrough!(() => GC.malloc(32)); }
    void pointerFree() { stepThrough!(() => GC.malloc(32, GC.BlkAttr.NO_SCAN)); }
    void array() { stepThrough!(() => GC.qalloc(24, GC.BlkAttr.APPENDABLE).base); }

        void finalizable() { stepThrough!(() => new Finalized); }
}

int main(string[] args) { return runCase!Cases(args); }
