// Each case keeps blocks by pointers, and has the addresses of others in integers beside those.
module precise;

import core.memory : GC;
import core.stdc.stdio : printf;
import core.sync.mutex : Mutex;
import core.thread : Thread;
import support;

enum count = 200;
__gshared size_t keptLost, decoysLost;

class Kept { ~this() { ++keptLost; } }
class Decoy { ~this() { ++decoysLost; } }

struct Record(size_t before, size_t after)
{
    size_t[before] numbers;
    Object pointer;
    size_t[after] more;

    void fill()
    {
        numbers[$ - 1] = more[0] = cast(size_t) cast(void*) new Decoy;
        pointer = new Kept;
    }
}

alias Small = Record!(1, 1);
struct WithDestructor { Small record; ~this() { } }
struct Aligned { align(64) Small record; }
class Base { Small record; }
class Derived : Base { Record!(70, 3) own; }
class Lock : Mutex
{
    Kept kept;
    this(Object object) { super(object); kept = new Kept; }
}

__gshared void*[count] held;
__gshared Small[size_t] table;

// On a thread whose stack then goes away. Prints how many decoys were freed.
void check(void delegate() make)
{
    new Thread(make).start().join();
    foreach (round; 0 .. 3)
    {
        churn(3000);
        collect();
    }
    assert(keptLost == 0);
    printf("%zu\n", decoysLost);
}

void checkEach(void* delegate() make)
{
    check({
        foreach (ref place; held)
            place = make();
    });
}

void checkArrays(T, size_t length)()
{
    check({
        foreach (i; 0 .. (count + length - 1) / length)
        {
            auto array = new T[length];
            foreach (ref element; array)
                (cast(Small*) &element).fill();
            held[i] = array.ptr;
        }
    });
}

void* withKeptInFirstWord(void* block)
{
    *cast(Object*) block = new Kept;
    return block;
}

struct Cases
{
static:
    // These free their decoys.
    void objects() { checkEach({ auto it = new Base; it.record.fill(); return cast(void*) it; }); }
    void subclasses() { checkEach({ auto it = new Derived; it.own.fill(); return cast(void*) it; }); }
    void blocksOfStructs()
    {
        checkEach({
            auto it = cast(Small*) GC.calloc(Small.sizeof, 0, typeid(Small));
            it.fill();
            return cast(void*) it;
        });
    }
    void largeStructs()
    {
        alias Large = Record!(6000, 5);
        checkEach({
            auto it = cast(Large*) GC.calloc(Large.sizeof, 0, typeid(Large));
            it.fill();
            return cast(void*) it;
        });
    }
    void smallArrays() { checkArrays!(Small, 3); }
    void mediumArrays() { checkArrays!(Small, 50); }
    void prefixedArrays() { checkArrays!(Small, 100); }
    void largeArrays() { checkArrays!(Small, 20_000); }
    void arraysWithDestructors() { checkArrays!(WithDestructor, 500); }
    void arraysOfStaticArrays() { checkArrays!(Small[3], 100); }
    void appendedArrays()
    {
        check({
            Small[] array;
            foreach (i; 0 .. 20_000)
            {
                array ~= Small();
                array[$ - 1].fill();
            }
            held[0] = array.ptr;
        });
    }
    void tables()
    {
        check({
            foreach (key; 0 .. count)
            {
                table[key] = Small();
                table[key].fill();
            }
        });
    }

    // These have a pointer where a bitmap has none.
    void wholeForReferences() { checkEach({ auto it = new Base[5]; it[1] = cast(Base) cast(void*) new Kept; return cast(void*) it.ptr; }); }
    void wholeForVoid() { checkEach({ return withKeptInFirstWord((new void[64]).ptr); }); }
    void wholeWithoutAType() { checkEach({ return withKeptInFirstWord(GC.malloc(24)); }); }
    void wholeForMonitors() { checkEach({ auto it = new Base; new Lock(it); return cast(void*) it; }); }
    void wholeOrAligned() { checkArrays!(Aligned, 200); }
    void wholePastTheType()
    {
        checkEach({ return withKeptInFirstWord(GC.malloc(100, 0, typeid(Small)) + 48); });
    }
    void wholeAfterRealloc()
    {
        checkEach({ return withKeptInFirstWord(GC.realloc(GC.malloc(24, 0, typeid(Small)), 32)); });
    }
    void wholeOnceScanned()
    {
        checkEach({
            auto block = GC.malloc(24, GC.BlkAttr.NO_SCAN, typeid(Small));
            GC.clrAttr(block, GC.BlkAttr.NO_SCAN);
            return withKeptInFirstWord(block);
        });
    }
}

int main(string[] args) { return runCase!Cases(args); }
