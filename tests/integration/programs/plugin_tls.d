// Data that only a plugin's thread-local variable holds, in the thread that loads the plugin, in a
// later one, and in one that was running before. With Library, the plugin.
import core.memory : GC;

version (Library)
{
    class Cache
    {
        bool* isDead;
        ~this() { *isDead = true; }
    }

    Cache cache;

    extern (C) export void remember(bool* isDead) { (cache = new Cache).isDead = isDead; }
}
else
{
    import core.runtime : Runtime;
    import core.sync.semaphore, core.thread;
    import core.sys.posix.dlfcn : dlsym;
    import support;

    __gshared extern (C) void function(bool*) remember;
    __gshared bool[3] isDead;

    void use(size_t who)
    {
        remember(&isDead[who]);
        collect();
        new Thread({ GC.collect(); }).start().join();
        assert(!isDead[who]);
    }

    void main(string[] args)
    {
        auto loaded = new Semaphore;
        auto older = new Thread({ loaded.wait(); use(2); }).start();
        remember = cast(typeof(remember)) dlsym(Runtime.loadLibrary(args[1]), "remember");
        use(0);
        new Thread({ use(1); }).start().join();
        loaded.notify();
        older.join();
    }
}
