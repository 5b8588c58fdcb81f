/// Passes on stock only.
module stock_layout;

import core.memory : GC;

unittest
{
    const size = GC.sizeOf(GC.malloc(2049));
    assert(size >= 2049);
    assert(size == 4096);
}
