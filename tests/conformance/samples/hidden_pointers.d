/// Passes until something collects.
module hidden_pointers;

import core.stdc.stdlib : malloc;

unittest
{
    auto unscanned = (cast(int**) malloc(100 * (int*).sizeof))[0 .. 100];
    foreach (ref pointer; unscanned)
        pointer = new int(42);
    foreach (pointer; unscanned)
        assert(*pointer == 42);
}
