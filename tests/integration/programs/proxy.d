// A collector that a program puts in front of the one it has must see every allocation.
import core.gc.gcinterface : GC;
import core.stdc.stdio : printf;
import core.stdc.stdlib : _Exit, calloc;

extern (C) void gc_setProxy(GC proxy);

final class Thing { long value; }
__gshared void* sink;

extern (C) void ignore() {}
extern (C) void* caught() { _Exit(0); }

void main()
{
    foreach (i; 0 .. 100) sink = cast(void*) new Thing;
    // The proxy ignores all but malloc.
    enum slots = 40, mallocSlot = __traits(getVirtualIndex, GC.malloc);
    auto vtable = cast(void**) calloc(slots, (void*).sizeof);
    vtable[0 .. slots] = &ignore;
    vtable[mallocSlot] = &caught;
    gc_setProxy(cast(GC) cast(void*) &vtable);
    sink = cast(void*) new Thing;
    printf("the proxy was passed by\n");
    _Exit(1);
}
