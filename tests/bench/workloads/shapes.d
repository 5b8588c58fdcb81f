// Heaps that are hard on a collector. Usage: shapes SHAPE COUNT
import core.memory : GC;
import core.stdc.stdlib : calloc;
import core.thread : Fiber;
import core.time : MonoTime;
import std.conv : to;
import std.stdio;

struct Node { Node* next; size_t value; }
struct Comb { Node*[126] teeth; Comb* next; }
class Mortal { static __gshared size_t deaths; ~this() { ++deaths; } }

void timeCollection()
{
    const start = MonoTime.currTime;
    GC.collect();
    stderr.writefln("collect_ms=%.1f", (MonoTime.currTime - start).total!"usecs" / 1e3);
}

size_t list(size_t count)
{
    Node* head;
    foreach (i; 0 .. count) head = new Node(head, 1);
    timeCollection();
    size_t sum;
    for (; head; head = head.next) sum += head.value;
    return sum;
}

// A list whose every link leaves work behind on the mark stack.
size_t comb(size_t count)
{
    Comb* head;
    foreach (i; 0 .. count / 126)
    {
        auto link = new Comb;
        foreach (ref tooth; link.teeth) tooth = new Node(null, 1);
        link.next = head;
        head = link;
    }
    timeCollection();
    size_t sum;
    for (; head; head = head.next) foreach (tooth; head.teeth) sum += tooth.value;
    return sum;
}

// One array of pointers, every sixteenth of which leads to a block of its own.
size_t array(size_t count)
{
    auto pointers = new Node*[count];
    foreach (i, ref pointer; pointers) pointer = i % 16 ? pointers[i - 1] : new Node(null, 1);
    timeCollection();
    size_t sum;
    foreach (pointer; pointers) sum += pointer.value;
    return sum;
}

size_t registered(alias add, alias remove)(size_t count)
{
    auto slots = (cast(Node**) calloc(count, (Node*).sizeof))[0 .. count];
    foreach (ref slot; slots) { slot = new Node(null, 1); add(&slot); }
    timeCollection();
    size_t sum;
    foreach (ref slot; slots) { sum += slot.value; remove(&slot); }
    return sum;
}

alias roots = registered!(slot => GC.addRoot(*slot), slot => GC.removeRoot(*slot));
alias ranges = registered!(slot => GC.addRange(slot, (Node*).sizeof), slot => GC.removeRange(slot));

size_t fibers(size_t count)
{
    size_t sum;
    auto all = new Fiber[count];
    foreach (ref fiber; all)
    {
        // Without guard pages, which would use up the process's mappings.
        fiber = new Fiber({ auto node = new Node(null, 1); Fiber.yield(); sum += node.value; }, 32_768, 0);
        fiber.call();
    }
    timeCollection();
    foreach (fiber; all) fiber.call();
    return sum;
}

size_t finalizers(size_t count)
{
    auto all = new Mortal[count];
    foreach (ref mortal; all) mortal = new Mortal;
    all[] = null;
    timeCollection();
    return Mortal.deaths + 100 > count ? count : Mortal.deaths;
}

void main(string[] args)
{
    const shapes = ["list": &list, "comb": &comb, "array": &array, "roots": &roots, "ranges": &ranges,
        "fibers": &fibers, "finalizers": &finalizers];
    writeln(shapes[args[1]](args[2].to!size_t));
}
