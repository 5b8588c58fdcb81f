// Everyday uses of arrays and large blocks, on which a collector can lose to stock.
// Usage: blocks SHAPE [times the usual size]
import core.memory : GC;
import std.array : appender, Appender, uninitializedArray;
import std.conv : to;
import std.stdio : writeln;

__gshared size_t scale = 1;
__gshared void* sink;
enum noScan = GC.BlkAttr.NO_SCAN;

size_t pick(size_t bound)
{
    static ulong seed = 1;
    seed = seed * 6364136223846793005 + 1442695040888963407;
    return (seed >> 33) % bound;
}

final class Node { Node left, right; }

Node tree(int depth)
{
    auto node = new Node;
    if (depth) { node.left = tree(depth - 1); node.right = tree(depth - 1); }
    return node;
}

struct Shapes
{
static:
    // Scratch arrays that are freed at once, beside 64 MiB of live objects.
    size_t freed()
    {
        GC.addRoot(cast(void*) tree(20));
        size_t sum;
        foreach (_; 0 .. 100_000 * scale)
        {
            auto scratch = new ubyte[100_000];
            sink = scratch.ptr;
            sum += scratch[$ - 1] + 1;
            GC.free(GC.addrOf(scratch.ptr));
        }
        return sum;
    }

    // Large blocks come and go in a heap full of smaller holes.
    size_t holes()
    {
        auto kept = new void*[4000 * scale];
        foreach (ref block; kept) block = GC.malloc(40_000, noScan);
        foreach (i; 0 .. kept.length / 2) kept[2 * i] = null;
        GC.collect();
        foreach (i; 0 .. 50_000)
        {
            sink = GC.malloc(600_000, noScan);
            if (i % 2) GC.free(sink);
        }
        return GC.sizeOf(kept[1]) >= 40_000;
    }

    // Buffers that reserve 256 KiB and use five bytes.
    size_t reserved()
    {
        auto buffers = new char[][4000 * scale];
        foreach (ref buffer; buffers)
        {
            buffer.reserve(256 << 10);
            buffer ~= "hello";
        }
        return buffers[$ - 1].length;
    }

    // Likewise for lists of strings, which the collector must hand over zeroed.
    size_t appenders()
    {
        auto lists = new Appender!(string[])[4000 * scale];
        foreach (round; 0 .. 10)
            foreach (i, ref list; lists)
            {
                list = appender!(string[]);
                list.reserve(i % 2 ? 1500 : 8000);
                list ~= "hello";
            }
        return lists[$ - 1].data.length;
    }

    // Blocks of up to 128 KiB replace one another, and are never written.
    size_t untouched()
    {
        auto slots = new void*[1000];
        foreach (_; 0 .. 4_000_000 * scale) slots[pick($)] = GC.malloc(1024 + pick(127 << 10), noScan);
        return slots.length;
    }

    // One arena, written once in each megabyte, after a phase that fills what it allocates.
    size_t arena()
    {
        auto input = new ubyte[][64];
        foreach (ref part; input) part = new ubyte[512 << 10];
        auto room = uninitializedArray!(ubyte[])(scale << 30);
        for (size_t i = 0; i < room.length; i += 1 << 20) room[i] = 1;
        sink = room.ptr;
        return room.length + input[$ - 1].length;
    }

    // A queue: append at the back, and slice off the front.
    size_t sliding()
    {
        long[] queue;
        size_t sum;
        foreach (i; 0 .. 40_000_000 * scale)
        {
            queue ~= i;
            if (queue.length <= 5000) continue;
            sum += queue[0];
            queue = queue[1 .. $];
        }
        return sum;
    }

    // The same over four megabytes of references.
    size_t backlog()
    {
        Node[] queue;
        foreach (i; 0 .. 10_000_000 * scale)
        {
            queue ~= new Node;
            if (queue.length > 500_000) queue = queue[1 .. $];
        }
        return queue.length;
    }

    // A parser's buffer, which grows by its length and is consumed from the front.
    size_t stream()
    {
        ubyte[] buffer;
        foreach (i; 0 .. 200_000 * scale)
        {
            buffer.length += 4096;
            buffer[$ - 1] = 1;
            if (buffer.length > 100_000) buffer = buffer[4096 .. $];
        }
        return buffer.length;
    }

    // One array that grows by its length, a row at a time.
    size_t rows()
    {
        double[] table;
        foreach (i; 0 .. 20_000 * scale) table.length += 1000;
        return table.length;
    }

    // Many logs that grow side by side.
    size_t logs()
    {
        auto texts = new char[][200 * scale];
        foreach (i; 0 .. 2_000_000 * scale) texts[pick($)] ~= "a line of about fifty bytes, for one of many logs\n";
        return texts[0].length;
    }

    // A text that is built by joining, so that each step copies all of it.
    size_t joining()
    {
        size_t total;
        foreach (_; 0 .. scale)
        {
            string text;
            foreach (i; 0 .. 15_000) text = text ~ "twenty bytes or so. ";
            total += text.length;
        }
        return total;
    }

    // A frame loop that makes a new image each time.
    size_t frames()
    {
        size_t sum;
        foreach (frame; 0 .. 500 * scale)
        {
            auto image = new uint[1920 * 1080];
            sink = image.ptr;
            sum += ++image[pick($)];
        }
        return sum;
    }

    // A block that is grown and shrunk by realloc, as C code does.
    size_t resizing()
    {
        auto blocks = new void*[64];
        foreach (_; 0 .. 100_000 * scale)
        {
            const size = 1 + pick(200_000);
            auto slot = &blocks[pick($)];
            *slot = GC.realloc(*slot, size, noScan);
            (cast(ubyte*) *slot)[size - 1] = 1;
        }
        return blocks.length;
    }

    // Small objects that are freed by hand, with collections off.
    size_t manual()
    {
        GC.disable();
        auto slots = new void*[100_000];
        foreach (_; 0 .. 10_000_000 * scale)
        {
            auto slot = &slots[pick($)];
            GC.free(*slot);
            *slot = GC.malloc(16 + pick(240));
        }
        return slots.length;
    }

    // A cache of pages of any size, whose entries are replaced at random.
    size_t cache()
    {
        auto pages = new ubyte[][4000 * scale];
        foreach (_; 0 .. 200_000 * scale) pages[pick($)] = new ubyte[1 + pick(1 << (8 + pick(10)))];
        return pages[0].length;
    }

    // Phases of one size after another, each of which leaves a few survivors.
    size_t phases()
    {
        ubyte[][] survivors;
        for (size_t size = 24; size < 40_000; size += size / 3)
        {
            auto all = new ubyte[][(scale << 25) / size];
            foreach (ref each; all) each = new ubyte[size];
            foreach (_; 0 .. all.length / 100) survivors ~= all[pick($)];
            all[] = null;
        }
        return survivors.length;
    }

    // A collection and a minimize after each small job.
    size_t tidy()
    {
        foreach (_; 0 .. 300 * scale)
        {
            foreach (part; 0 .. 20) sink = (new ubyte[300_000]).ptr;
            GC.collect();
            GC.minimize();
        }
        return scale;
    }
}

int main(string[] args)
{
    if (args.length > 2) scale = args[2].to!size_t;
    static foreach (name; __traits(allMembers, Shapes))
        if (args[1] == name) { writeln(__traits(getMember, Shapes, name)()); return 0; }
    return 2;
}
