// Full collections of 400 MiB of records that are mostly numbers, each with one pointer.
// Standard error gets the fastest of five collections.
import core.memory : GC;
import core.time : Duration, MonoTime;
import std.algorithm.comparison : min;
import std.stdio : stderr, writeln;

final class Record { Record parent; double[60] readings = 0; }

void main()
{
    auto records = new Record[800_000];
    foreach (i, ref record; records)
    {
        record = new Record;
        record.parent = records[i / 2];
        record.readings[] = i;
    }
    auto best = Duration.max;
    foreach (_; 0 .. 5)
    {
        const start = MonoTime.currTime;
        GC.collect();
        best = min(best, MonoTime.currTime - start);
    }
    writeln(records[$ - 1].parent.readings[7]);
    stderr.writefln("collect_ms=%.1f", best.total!"usecs" / 1e3);
}
