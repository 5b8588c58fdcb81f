// A game's shape: 60 frames a second, each of which rewires nodes all over a large heap and makes garbage.
// Usage: frames [MiB of nodes [writes in a frame]].
// Standard error gets the longest frame, and how many took more than their sixtieth of a second.
import core.thread : Thread;
import core.time : Duration, MonoTime, usecs;
import std.algorithm.comparison : max;
import std.conv : to;
import std.stdio : stderr, writeln;

struct Node { Node*[3] edges; size_t value; }
__gshared char[] note;

void main(string[] args)
{
    const mebibytes = args.length > 1 ? args[1].to!size_t : 256;
    const writes = args.length > 2 ? args[2].to!size_t : 3000;
    enum period = 16_667.usecs;
    auto nodes = new Node*[mebibytes * 32_768];
    ulong seed = 1, sum;
    size_t pick(size_t bound) { seed = seed * 6364136223846793005 + 1442695040888963407; return (seed >> 33) % bound; }
    foreach (i, ref node; nodes) node = new Node([null, null, null], i);

    Duration longest;
    size_t late;
    foreach (frame; 0 .. 480)
    {
        const start = MonoTime.currTime;
        foreach (step; 0 .. writes)
        {
            auto node = nodes[pick(nodes.length)];
            sum += node.value;
            node.edges[step % 3] = step % 8 ? nodes[pick(nodes.length)] : new Node;
            note = new char[2_000_000 / writes];
        }
        const took = MonoTime.currTime - start;
        longest = max(longest, took);
        if (took > period) ++late; else Thread.sleep(period - took);
    }
    writeln(sum);
    stderr.writefln("stall_ms=%.2f late_frames=%s", longest.total!"usecs" / 1e3, late);
}
