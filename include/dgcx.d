/**
 * What dgcx offers a D program beyond `core.memory`.
 *
 * A program runs on dgcx without importing this. One that does import it also works with dgcx
 * switched off, as by `DGCX_OPTS=gc=stock`, and on a target that dgcx does not serve, where this
 * module needs no library: each part says what it does then.
 */
module dgcx;

import core.memory : GC;
import core.time : Duration, nsecs;

/// Whether dgcx is this program's collector.
bool isActive() @trusted nothrow @nogc
{
    return dgcx_init() == 0;
}

/// The collector's counters.
struct Stats
{
    size_t collections; /// Minor and full.
    size_t usedBytes; /// In blocks that have not been reclaimed.
    size_t freeBytes; /// In the heap, and ready for use.
    size_t allocatedBytes; /// Since the program started.
    Duration totalPause; /// How long the program's threads have been stopped.
    Duration longestPause; /// ditto
}

/// Returns: The counters as they are now. Without dgcx, all are zero.
Stats stats() @trusted nothrow @nogc
{
    dgcx_stats raw;
    if (isActive)
        dgcx_get_stats(&raw, raw.sizeof);
    return Stats(raw.collections, raw.used_bytes, raw.free_bytes, raw.allocated_bytes,
            raw.total_pause_ns.nsecs, raw.longest_pause_ns.nsecs);
}

/**
 * A reference that does not keep its target alive. `T` is a class, an interface or a pointer.
 *
 * Without dgcx, or without memory for its record, it is an ordinary reference.
 *
 * Example:
 * ---
 * Weak!Image[string] cache;
 * cache[name] = weak(image);
 * if (auto kept = cache[name].get)
 *     draw(kept);
 * ---
 */
final class Weak(T) if (is(T == class) || is(T == interface) || is(T == U*, U))
{
    private dgcx_weak* handle;
    private void* strong;

    ///
    this(T target) @trusted nothrow @nogc
    {
        void* address = *cast(void**) &target; // A plain cast could call the target's opCast.
        handle = dgcx_weak_create(address);
        if (handle is null)
            strong = address;
    }

    ~this() @trusted nothrow @nogc
    {
        dgcx_weak_destroy(handle);
        handle = null;
    }

    /**
     * Returns: The target, or `null` once it has been freed or found unreachable, which is before
     * its destructor runs. `destroy` alone does not clear the reference.
     */
    T get() @trusted nothrow @nogc
    {
        void* address = handle is null ? strong : dgcx_weak_get(handle);
        return *cast(T*) &address;
    }
}

/// ditto
Weak!T weak(T)(T target)
{
    return new Weak!T(target);
}

/**
 * Calls `work` in a blocking region: collections go ahead without signalling this thread, so they
 * interrupt none of its system calls. libc's common waits are such regions already.
 *
 * `work` must not call the collector, or read or write pointers to collected memory. It may use
 * the bytes of a buffer that the caller keeps alive. `errno` is kept. Without dgcx, this is a plain
 * call.
 *
 * Returns: What `work` returns.
 *
 * Example:
 * ---
 * const signal = blocking(() => sigtimedwait(&wanted, null, &timeout));
 * ---
 */
auto blocking(Work)(scope Work work) @system nothrow @nogc
{
    static if (is(typeof(work()) == void))
    {
        runBlocking(() { work(); });
    }
    else
    {
        import std.traits : Unqual;

        Unqual!(typeof(work())) result;
        runBlocking(() { result = work(); });
        return result;
    }
}

/// Stops here if a collection is waiting for this thread. For code that masks signals past libc.
void safepoint() @trusted nothrow @nogc
{
    dgcx_safepoint();
}

/// What a callback learns of a collection.
struct Event
{
    ///
    enum Phase
    {
        begin, /// Before its first pause.
        end, /// After its last, and its destructors.
    }

    Phase phase; ///
    size_t liveBytes; /// Only at the end.
    size_t reclaimedBytes; /// ditto
    Duration pause; /// The last pause. Only at the end.
}

/**
 * Calls `callback` at the beginning and the end of each collection, until that is cancelled.
 *
 * It runs on whichever thread collects, in the middle of that thread's allocation, so what it
 * changes must be safe to change there. It may allocate and read `stats`, but must not wait for a
 * thread that may be allocating. Without dgcx, it is never called.
 *
 * Example:
 * ---
 * auto subscription = onCollection((event) {
 *     if (event.pause > 10.msecs)
 *         atomicOp!"+="(longPauses, 1);
 * });
 * scope (exit) subscription.cancel();
 * ---
 */
Subscription onCollection(void delegate(Event) nothrow callback) @system nothrow
{
    import core.exception : onOutOfMemoryError;

    assert(callback !is null, "onCollection needs a callback");
    auto subscription = new Subscription(callback);
    if (isActive)
    {
        GC.addRoot(cast(void*) subscription);
        if (dgcx_add_callback(&Subscription.notify, cast(void*) subscription) != 0)
            onOutOfMemoryError();
    }
    return subscription;
}

/// A callback that `onCollection` has registered. Dropping this does not cancel it.
final class Subscription
{
    private void delegate(Event) nothrow callback;

    private this(void delegate(Event) nothrow callback) @safe nothrow @nogc
    {
        this.callback = callback;
    }

    /// Ends the calls. The callback itself may do this, and doing it twice is harmless.
    void cancel() @trusted nothrow @nogc
    {
        dgcx_remove_callback(&notify, cast(void*) this);
        GC.removeRoot(cast(void*) this);
    }

    private extern (C) static void notify(const dgcx_event* raw, void* context) nothrow
    {
        (cast(Subscription) context).callback(
                Event(raw.phase, raw.live_bytes, raw.reclaimed_bytes, raw.pause_ns.nsecs));
    }
}

/**
 * Writes a snapshot of the heap for `dgcx heap`, to a file that only this user can read. Every
 * thread is stopped meanwhile. Blocks have their types only under `DGCX_OPTS=snapshots=1`.
 *
 * Throws: `ErrnoException` if the file cannot be written, with `ESRCH` without dgcx, and with
 * `EDEADLK` inside a callback.
 */
void snapshot(const(char)[] path) @trusted
{
    import std.exception : errnoEnforce;
    import std.string : toStringz;

    errnoEnforce(dgcx_snapshot(path.toStringz) == 0, "Cannot write a snapshot to " ~ path.idup);
}

private alias Body = void delegate() nothrow @nogc;

private void runBlocking(scope Body work) nothrow @nogc
{
    extern (C) static void* call(void* work) nothrow @nogc
    {
        (*cast(Body*) work)();
        return null;
    }

    dgcx_call_blocking(&call, &work);
}

version (DgcxOff)
    private enum isLinked = false;
else version (CRuntime_Glibc)
{
    // The dub package writes dgcx_absent.d when it links no collector, as in a cross build.
    version (linux)
        private enum isLinked = size_t.sizeof == 8 && !__traits(compiles, { import dgcx_absent; });
    else
        private enum isLinked = false;
}
else
    private enum isLinked = false;

// From dgcx.h.
private extern (C)
{
    struct dgcx_weak;

    struct dgcx_event
    {
        Event.Phase phase;
        size_t live_bytes, reclaimed_bytes;
        ulong pause_ns;
    }

    struct dgcx_stats
    {
        size_t collections, used_bytes, free_bytes, allocated_bytes;
        ulong total_pause_ns, longest_pause_ns;
    }
}

static if (isLinked) private extern (C) nothrow @nogc
{
    int dgcx_init();
    dgcx_weak* dgcx_weak_create(void* target);
    void* dgcx_weak_get(const dgcx_weak* weak);
    void dgcx_weak_destroy(dgcx_weak* weak);
    void* dgcx_call_blocking(dgcx_work work, void* argument);
    void dgcx_safepoint();
    int dgcx_add_callback(dgcx_callback callback, void* context);
    void dgcx_remove_callback(dgcx_callback callback, void* context);
    void dgcx_get_stats(dgcx_stats* stats, size_t size);
    int dgcx_snapshot(const char* path);
}
else private nothrow @nogc
{
    // What the library answers when it is switched off.
    int dgcx_init() { return -1; }
    dgcx_weak* dgcx_weak_create(void*) { return null; }
    void* dgcx_weak_get(const dgcx_weak*) { return null; }
    void dgcx_weak_destroy(dgcx_weak*) {}
    void* dgcx_call_blocking(dgcx_work work, void* argument) { return work(argument); }
    void dgcx_safepoint() {}
    int dgcx_add_callback(dgcx_callback, void*) { return -1; }
    void dgcx_remove_callback(dgcx_callback, void*) {}
    void dgcx_get_stats(dgcx_stats*, size_t) {}

    int dgcx_snapshot(const char*)
    {
        import core.stdc.errno : errno, ESRCH;

        errno = ESRCH;
        return -1;
    }
}

private alias dgcx_work = extern (C) void* function(void*) nothrow @nogc;
private alias dgcx_callback = extern (C) void function(const dgcx_event*, void*) nothrow;
