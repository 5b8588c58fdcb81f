/// Passes on neither collector.
module failing;

unittest
{
    throw new Exception("planted");
}
