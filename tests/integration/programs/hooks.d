// Prints all that a program can see of the runtime's hooks, for each kind of type that they tell apart.
import core.exception : OutOfMemoryError;
import core.memory : GC;
import core.stdc.stdio : printf;
import core.thread : Thread, ThreadGroup;
import std.meta : AliasSeq;
import support;

int main(string[] args) { return runCase!Cases(args); }

__gshared size_t copies, deaths, copiesBeforeThrow = size_t.max;

struct Plain { int a; short b; }
struct Preset { int a = 7; void* b; }
struct Copied { int a; this(this) { if (copies++ == copiesBeforeThrow) throw new Exception("copy"); } }
struct Mortal { int a = 1; ~this() { ++deaths; } }
struct Wide { ubyte[700] a; }
enum Colour : ushort { red, green }
enum Grade : int { pass = 4, fail }
struct Point { float x = 1, y = 2, z = 3; }
final class Leaf { long a = 5; }
final class Branch { Object a; ~this() { ++deaths; } }
extern (C++) class Foreign { int a = 3; }

// Later runtimes cannot compile an append of these.
static if (__VERSION__ <= 2100) alias Pairs = Copied[2]; else alias Pairs = int[2];
alias Elements = AliasSeq!(ubyte, char, int, double, void*, string, Object, Plain, Preset, Copied, Pairs,
    Wide, Colour, Grade, Point, wchar, float, float[3], const(int), immutable(char), shared(int), const(Copied));

void show(T)(const char* what, T[] array, const void* before)
{
    size_t sum;
    // Padding is left out, since nothing fills it.
    static if (!is(T : const Plain) && !is(T : const Preset))
        foreach (part; cast(const(ubyte)[]) array) sum = sum * 31 + part;
    // Past 2048 bytes the collectors' block sizes differ.
    const isSmall = array.capacity * T.sizeof < 2040;
    printf("%s %s: %zu elements, sum %zx, attributes %x", T.stringof.ptr, what, array.length, sum,
        GC.getAttr(GC.addrOf(cast(void*) array.ptr)));
    if (isSmall) printf(", capacity %zu, moved %d, copies %zu", array.capacity, array.ptr !is before, copies);
    printf("\n");
}

// The first use of each type only makes it known, so all is done twice.
void exercise(T)()
{
    foreach (length; [0, 1, 1, 3, 15, 16, 127, 128, 254, 255, 256, 2045, 2046, 2047])
    {
        if (length * T.sizeof > 5000) continue;
        copies = 0;
        auto array = new T[length];
        show("new", array, null);
        void grown(const char* what, scope void delegate() grow)
        {
            const before = cast(const void*) array.ptr;
            grow();
            show(what, array, before);
        }
        grown("~= one", { array ~= T.init; });
        grown("~= itself", { array ~= array[0 .. $ > 2 ? 2 : $]; });
        grown("~= none", { array ~= array[0 .. 0]; });
        static if (is(typeof(array.length += 1))) grown("length", { array.length += 1; });
        grown("~= to a front", { array = array[0 .. $ - 1]; array ~= T.init; });
        // Stock 2.111 miscounts the used length when a slice does not start its array.
        if (__VERSION__ != 2111 && array.capacity * T.sizeof < 2040)
            grown("~= to an end", { array = array[$ .. $]; array ~= T.init; });
        grown("~", { array = array ~ array; });
        grown("~ of three", { array = array[0 .. $ / 2] ~ array[0 .. 0] ~ array[$ / 4 .. $ / 2]; });
    }
}

struct Cases
{
static:
    void arrays() { foreach (T; Elements) exercise!T(); }

    void arraysOutsideTheHeap()
    {
        foreach (round; 0 .. 3)
        {
            int[3] onStack = [1, 2, 3];
            int[] numbers = onStack;
            numbers ~= 4;
            string text = "literal";
            text ~= text;
            auto raw = (cast(int*) GC.calloc(16))[0 .. 2];
            const before = raw.ptr;
            raw ~= 5;
            show("stack", numbers, onStack.ptr);
            show("static", text, null);
            printf("%d %d %d\n", raw.ptr is before, raw[2], (text ~ "!").ptr[text.length + 1]);
        }
    }

    void aMovedArrayKeepsItsAttributes()
    {
        foreach (round; 0 .. 3)
        {
            auto hidden = new size_t[1];
            GC.clrAttr(hidden.ptr, GC.BlkAttr.NO_SCAN);
            foreach (i; 0 .. 20) hidden ~= i;
            show("scanned", hidden, null);
        }
    }

    void aBlockIsNotTakenForTheArrayThatWasThereBefore()
    {
        static void makeArrays(bool frees)
        {
            auto arrays = new ubyte[][3000];
            foreach (ref array; arrays) { array = new ubyte[58]; array ~= 1; array ~= 2; }
            // The last few are in stock's own cache.
            if (frees) foreach (array; arrays[0 .. $ - 20]) GC.free(array.ptr);
            arrays[] = null;
        }
        foreach (frees; [true, false])
        {
            makeArrays(frees);
            if (!frees) collect();
            size_t grewInPlace;
            foreach (i; 0 .. 5000)
            {
                auto raw = cast(ubyte*) GC.malloc(64, GC.BlkAttr.NO_SCAN);
                raw[0 .. 64] = 60;
                auto slice = raw[0 .. 60];
                slice ~= 3;
                grewInPlace += slice.ptr is raw;
            }
            printf("%zu\n", grewInPlace);
        }
    }

    void slicesOfOneArrayTakeTurns()
    {
        foreach (length; [1, 300, 5000])
        {
            auto first = new ubyte[length];
            first ~= 1;
            first ~= 2;
            auto second = first;
            new Thread({ second ~= 3; }).start().join();
            first ~= 4;
            printf("%d %d %d\n", first[$ - 1], second[$ - 1], first.ptr is second.ptr);
            second = second[0 .. 1];
            second.assumeSafeAppend();
            const before = second.ptr;
            second ~= 5;
            printf("%d\n", second.ptr is before);
        }
    }

    void itemsAndObjects()
    {
        foreach (round; 0 .. 3)
        {
            churn(300);
            foreach (T; AliasSeq!(Plain, Preset, Copied, Mortal, Leaf, Branch, Foreign))
            {
                auto item = new T;
                printf("%s %x %d\n", T.stringof.ptr, GC.getAttr(cast(void*) item), item.a is typeof(item.a).init);
            }
            printf("%d\n", *new int);
        }
    }

    void destructorsRunOnce()
    {
        enum count = 10_000;
        new Thread({
            foreach (i; 0 .. count) { sink = new Mortal; sink = cast(void*) new Branch; sink = (new Mortal[2]).ptr; }
            sink = null;
        }).start().join();
        collect();
        printf("%d\n", deaths > 4 * count - 100 && deaths <= 4 * count);
    }

    void sharedArraysAreAppendedToAtomically()
    {
        foreach (round; 0 .. 200)
        {
            shared(int[]) common = cast(shared) new int[1];
            auto results = new shared(int[])[2];
            auto group = new ThreadGroup;
            foreach (i; 0 .. 2)
                (int id) { group.create({ shared(int[]) own = common; own ~= id; results[id] = own; }); }(i);
            group.joinAll();
            if (results[0][1] != 0 || results[1][1] != 1) printf("overwritten\n");
        }
    }

    void overflowThrows()
    {
        static __gshared size_t huge = size_t.max / 4 + 2;
        foreach (round; 0 .. 3)
        {
            auto numbers = new int[1];
            numbers.length += 1;
            try sink = (new int[huge]).ptr; catch (OutOfMemoryError) printf("new threw\n");
            try numbers.length = huge; catch (OutOfMemoryError) printf("length threw at %zu\n", numbers.length);
        }
    }

    void aPostblitMayThrow()
    {
        foreach (round; 0 .. 3)
        {
            auto array = new Copied[3];
            copies = 0;
            copiesBeforeThrow = 1;
            // The compiler takes the hook for one that cannot throw.
            static __gshared void delegate() join;
            join = { sink = (array ~ array).ptr; };
            try join(); catch (Exception) printf("threw after %zu\n", copies);
        }
    }
}
