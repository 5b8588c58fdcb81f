// A fiber scheduler's usleep(), which runs other fibers. With Library, only that.
import core.atomic;
import core.memory : GC;
import core.thread;

version (UsesLibrary)
    import core.sys.posix.unistd : usleep;
else
{
    extern (C) int usleep(uint)
    {
        Fiber.yield();
        return 7;
    }
}

version (Library)
{
}
else
{
    class Item
    {
        shared bool isDead;
        ~this() { atomicStore(isDead, true); }
    }

    shared size_t collections;

    void main()
    {
        auto collector = new Thread({
            while (atomicOp!"+="(collections, 1) < 200) GC.collect();
        }).start();
        auto waiter = new Fiber(delegate { for (;;) assert(usleep(1000) == 7); });
        for (waiter.call(); atomicLoad(collections) < 200; waiter.call())
        {
            auto item = new Item;
            for (const seen = atomicLoad(collections); atomicLoad(collections) < seen + 2 && seen < 199;) Thread.yield();
            assert(!atomicLoad(item.isDead));
        }
        collector.join();
    }
}
