// Keeps 64 MiB alive under the heapSizeLimit that its argument gives in MiB. No packaged compiler has
// druntime 2.113, so the program puts that version's settings in the place of its runtime's.
import core.stdc.stdlib : atol, exit, malloc;
import core.stdc.string : memset;
import support;

struct Settings
{
    bool disable, fork;
    ubyte profile;
    string gc = "conservative";
    size_t initReserve, minPoolSize, maxPoolSize, incPoolSize;
    size_t heapSizeLimit = size_t.max;
    uint parallel = 99;
    float heapSizeFactor = 2;
    string cleanup = "collect";
}

pragma(mangle, "_D4core2gc6configQhSQsQpQo6Config") __gshared Settings settings;

void main(string[] args)
{
    settings.heapSizeLimit = atol(args[1].ptr) << 20;
    enum outside = 100 << 20, length = 4 << 20;
    __gshared void* notInTheHeap;
    notInTheHeap = memset(malloc(outside), 1, outside);
    auto live = makeList(length);
    foreach (i; 0 .. 12_000)
        sink = makeList(1000);
    exit(!isIntact(live, length));  // The runtime would look for `cleanup` in the wrong place.
}
