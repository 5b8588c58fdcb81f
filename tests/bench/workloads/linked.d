// Everyday structures of linked objects, on which a collector can lose to stock.
// Usage: linked SHAPE [times the usual size]
import core.memory : GC;
import std.container : DList, RedBlackTree;
import std.conv : to;
import std.stdio : writeln;

__gshared size_t scale = 1;

size_t pick(size_t bound)
{
    static ulong seed = 1;
    seed = seed * 6364136223846793005 + 1442695040888963407;
    return (seed >> 33) % bound;
}

final class Node
{
    Node next;
    size_t value;
    this(size_t value) { this.value = value; }
}

__gshared Node head, tail;
__gshared Node[] table;

size_t descend(size_t depth)
{
    auto node = head = new Node(depth);
    if (depth == 0) foreach (i; 0 .. 5_000_000 * scale) tail = new Node(i);
    return depth == 0 ? 0 : descend(depth - 1) % 1000 + node.value;
}

struct Shapes
{
static:
    // A long first-in, first-out list.
    size_t chain()
    {
        const length = 10_000_000 * scale;
        head = tail = new Node(0);
        size_t sum;
        foreach (i; 1 .. 6 * length)
        {
            tail = tail.next = new Node(i);
            if (i < length) continue;
            auto oldest = head;
            head = oldest.next;
            oldest.next = null;
            sum += oldest.value;
        }
        return sum;
    }

    // A doubly linked list whose nodes each own a text.
    size_t history()
    {
        DList!(int[]) entries;
        foreach (i; 0 .. 8_000_000 * scale)
        {
            entries.insertBack(new int[6]);
            if (i >= 2_000_000 * scale) entries.removeFront();
        }
        return entries.front.length;
    }

    // A list in the order of no address, beside garbage.
    size_t shuffled()
    {
        table = new Node[2_000_000 * scale];
        foreach (i, ref node; table) node = new Node(i);
        for (size_t left = table.length; left != 0; --left)
        {
            auto chosen = &table[pick(left)];
            chosen.next = head;
            head = *chosen;
            *chosen = table[left - 1];
            table[left - 1] = null;
        }
        table = null;
        foreach (i; 0 .. 20_000_000 * scale) tail = new Node(i);
        return head.value;
    }

    // A large table of references is replaced by its own copy, again and again.
    size_t copies()
    {
        table = new Node[10_000_000 * scale];
        foreach (i, ref node; table) node = new Node(i);
        foreach (_; 0 .. 30) table = table.dup;
        return table[$ - 1].value;
    }

    // An ordered index with turnover.
    size_t index()
    {
        auto keys = new RedBlackTree!size_t;
        foreach (i; 0 .. 1_500_000 * scale)
        {
            keys.insert(i * 1000 + pick(100_000_000));
            if (keys.length > 300_000 * scale) keys.removeFront();
        }
        return keys.length;
    }

    // Many small associative arrays, made and dropped.
    size_t records()
    {
        auto kept = new size_t[size_t][10_000];
        foreach (i; 0 .. 500_000 * scale)
        {
            size_t[size_t] record;
            foreach (field; 0 .. 8) record[field] = i;
            kept[pick($)] = record;
        }
        return kept[0].length;
    }

    // Garbage at the bottom of a deep recursion.
    size_t recursion() { return descend(100_000); }

    // A collection in every frame, of a small heap.
    size_t eager()
    {
        table = new Node[2000];
        foreach (frame; 0 .. 10_000 * scale)
        {
            foreach (i; 0 .. 100) table[pick($)] = new Node(i);
            GC.collect();
        }
        return table.length;
    }

    // Objects that C code holds, as roots that come and go.
    size_t handles()
    {
        auto held = (cast(void**) GC.calloc(20_000 * (void*).sizeof, GC.BlkAttr.NO_SCAN))[0 .. 20_000];
        foreach (i; 0 .. 2_000_000 * scale)
        {
            auto slot = &held[pick($)];
            GC.removeRoot(*slot);
            GC.addRoot(*slot = cast(void*) new Node(i));
        }
        return held.length;
    }
}

int main(string[] args)
{
    if (args.length > 2) scale = args[2].to!size_t;
    static foreach (name; __traits(allMembers, Shapes))
        if (args[1] == name) { writeln(__traits(getMember, Shapes, name)()); return 0; }
    return 2;
}
