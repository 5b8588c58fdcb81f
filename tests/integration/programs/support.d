// Shared by the test programs, which must compile on every supported compiler.
module support;

import core.memory : GC;
import core.stdc.stdio : puts;

/// Runs the function of `Cases` that the first argument names, or lists them all.
int runCase(Cases)(string[] args)
{
    foreach (name; __traits(allMembers, Cases))
    {
        if (args.length < 2)
            puts(name);
        else if (args[1] == name)
        {
            __traits(getMember, Cases, name)();
            return 0;
        }
    }
    return args.length < 2 ? 0 : 2;
}

__gshared void* sink;

/// Overwrites dead frames, whose stale pointers a conservative collector would honour.
pragma(inline, false) void scrubStack()
{
    size_t[2048] zeros;
    sink = zeros.ptr;
    sink = null;
}

void collect()
{
    scrubStack();
    GC.collect();
}

/// Reuses free memory of many sizes, so that a block that was wrongly freed gets overwritten.
void churn(size_t rounds = 3000)
{
    foreach (i; 0 .. rounds)
    {
        const size = 8 + i * 8 % (i % 16 ? 256 : 9000);
        auto block = cast(ubyte*) GC.malloc(size, i % 2 ? GC.BlkAttr.NO_SCAN : 0);
        block[0 .. size] = 0xee;
        sink = block;
    }
    sink = null;
}

bool throws(E : Throwable)(scope void delegate() action)
{
    try
        action();
    catch (E)
        return true;
    return false;
}

struct Node
{
    Node* next;
    size_t value;
}

pragma(inline, false) Node* makeList(size_t length, size_t seed = 0)
{
    Node* head;
    foreach (i; 0 .. length)
        head = new Node(head, seed + i);
    return head;
}

bool isIntact(const(Node)* head, size_t length, size_t seed = 0)
{
    foreach_reverse (i; 0 .. length)
    {
        if (head is null || head.value != seed + i)
            return false;
        head = head.next;
    }
    return head is null;
}
