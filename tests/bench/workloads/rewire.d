// Rewires pointers at random over a large heap while it allocates: the worst case for write tracking.
// Usage: rewire [MiB of nodes].
import std.conv : to;
import std.stdio : writeln;

struct Node { Node*[3] edges; size_t value; }
__gshared char[] note;

void main(string[] args)
{
    const mebibytes = args.length > 1 ? args[1].to!size_t : 256;
    auto nodes = new Node*[mebibytes * 32_768];
    ulong seed = 1, sum;
    size_t pick(size_t bound) { seed = seed * 6364136223846793005 + 1442695040888963407; return (seed >> 33) % bound; }
    foreach (i, ref node; nodes) node = new Node([null, null, null], i);

    foreach (step; 0 .. 40_000_000)
    {
        auto node = nodes[pick(nodes.length)];
        sum += node.value;
        node.edges[step % 3] = nodes[pick(nodes.length)];
        note = new char[48];
    }
    writeln(sum);
}
