// The destructor that every finalizable block has, which counts its runs in the model.
module guard;

import core.atomic : atomicLoad, atomicOp;
import core.memory : GC;
import model, report;

bool destroyingByHand;

/// How many calls of GC.disable have returned and are still in force.
shared int disablings;

private shared int requests;

/// Makes a call that runs destructors even while collections are disabled.
void onRequest(scope void delegate() call)
{
    atomicOp!"+="(requests, 1);
    call();
    atomicOp!"-="(requests, 1);
}

void checkDestructorMayRun()
{
    check(destroyingByHand || !atomicLoad(disablings) || atomicLoad(requests),
        "a disabled collector runs no destructor");
}

private enum size_t signature = 0xf1a7_0000_0000_0000;

size_t tagOf(Id id) { return signature | id; }

/// A tag of 0 belongs to no block, as in a temporary.
void noteDestructor(size_t tag)
{
    if (tag == 0) return;
    check((tag ^ signature) < blockCount, "a destructor sees its own data");
    checkDestructorMayRun();
    auto block = &blocks[tag ^ signature];
    check(atomicOp!"+="(block.runs, 1) <= block.runsAtDeath,
        "nothing is finalized twice or after free");
    static if (!oldestRuntime)
        check(GC.inFinalizer != destroyingByHand, "inFinalizer is true just in finalizers");
}

struct Guard
{
    size_t tag;
    ~this() { noteDestructor(tag); }
}

/// Cell n of a table is the value of the key n.
struct Value
{
    void* word;
    Guard guard;
}

alias Table = Value[size_t];

ref Table tableOf(Block* block) { return *cast(Table*)&block.handle; }
