module uncompilable;

unittest
{
    static assert(false, "planted");
}
