// A batch job that keeps all that it allocates, and exits: every collection is wasted.
// Usage: batch [disabled]. With an argument, the collector is switched off first.
import core.memory : GC;
import std.conv : to;
import std.stdio : writeln;

final class Row
{
    string name;
    int[] cells;
    Row previous;
}

void main(string[] args)
{
    if (args.length > 1) GC.disable();
    Row[] rows;
    Row[string] byName;
    ulong seed = 1, sum;
    foreach (i; 0 .. 2_000_000)
    {
        seed = seed * 6364136223846793005 + 1442695040888963407;
        auto row = new Row;
        row.name = i.to!string;
        row.cells = new int[1 + (seed >> 59)];
        row.cells[] = i;
        row.previous = i ? rows[(seed >> 20) % i] : null;
        rows ~= row;
        if (i % 4 == 0) byName[row.name] = row;
    }
    foreach (row; rows) sum += row.cells[$ - 1] + row.name.length;
    writeln(sum, " ", byName.length);
}
