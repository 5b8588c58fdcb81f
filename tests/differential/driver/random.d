// Random numbers that are the same on every compiler.
module random;

ulong mix(ulong x)
{
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93;
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93;
    return x ^ x >> 32;
}

struct Random
{
    ulong state;

    uint next() { return cast(uint) mix(state += 0x9e3779b97f4a7c15); }
    uint below(size_t bound) { return cast(uint)(next() * bound >> 32); }
    bool oneIn(uint odds) { return below(odds) == 0; }
}
