// Threads that share a fixed number of small, short-lived allocations: how allocation scales.
// Usage: churn [THREADS]
import core.atomic : atomicOp;
import core.thread : ThreadGroup;
import std.conv : to;
import std.stdio : writeln;

struct Order { Order* previous; int[] items; }

void main(string[] args)
{
    const threads = args.length > 1 ? args[1].to!int : 1;
    shared long total;
    auto group = new ThreadGroup;
    foreach (_; 0 .. threads)
        group.create({
            Order*[256] recent;
            long sum;
            foreach (i; 0 .. 24_000_000 / threads)
            {
                auto slot = &recent[i % $];
                if (*slot) sum += (*slot).items.length;
                *slot = new Order(null, new int[1 + i % 12]);
            }
            total.atomicOp!"+="(sum);
        });
    group.joinAll();
    writeln(total);
}
