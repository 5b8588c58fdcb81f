extern (C) void* gc_malloc(size_t size, uint bits, void* type);
extern (C) void gc_collect();

struct Link { Link* next; size_t value; }

Link* inTls;

extern (C) int main()
{
    foreach (i; 0 .. 1_000_000)
    {
        auto link = cast(Link*) gc_malloc(Link.sizeof, 0, null);
        *link = Link(i % 1000 ? inTls : null, i);
        inTls = link;
    }
    gc_collect();
    size_t expected = 1_000_000;
    for (auto link = inTls; link; link = link.next) if (link.value != --expected) return 1;
    return expected == 999_000 ? 0 : 2;
}
