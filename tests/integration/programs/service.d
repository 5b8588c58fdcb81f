// Goes through the life of a server: threads, a large heap, a child, a small heap again, and rest.
// Prints dgcx's threads on the way, then says that it is ready and waits for the end of its input.
import core.memory : GC;
import core.sys.posix.sys.wait : waitpid;
import core.sys.posix.unistd : _exit, fork;
import core.thread;
import std.algorithm : canFind;
import std.file : FileException, SpanMode, dirEntries, readText;
import std.stdio : stdin, stdout, write;
import std.string : strip;
import support;

__gshared Node* kept;

string threads()
{
    string names;
    foreach (task; dirEntries("/proc/self/task", SpanMode.shallow))
    {
        try
            names ~= " " ~ readText(task ~ "/comm").strip;
        catch (FileException)
            continue;  // It has just ended.
    }
    return names;
}

void allocateThrough(size_t collections)
{
    for (const end = GC.profileStats.numCollections + collections; GC.profileStats.numCollections < end;)
        churn();
}

void awaitEndOf(string thread)
{
    while (threads.canFind(thread))
        Thread.sleep(20.msecs);
}

void main(string[] args)
{
    auto sleeper = new Thread({ for (;;) Thread.sleep(5.msecs); });
    sleeper.isDaemon = true;
    sleeper.start();
    kept = makeList(10_000);

    // Until a collection is slow enough for `auto` to start tracking.
    Node*[] lists;
    for (Duration taken; taken < 45.msecs;)
    {
        lists ~= makeList(4 << 20);
        const before = GC.profileStats.totalPauseTime;
        GC.collect();
        taken = GC.profileStats.totalPauseTime - before;
    }
    auto worker = new Thread({ allocateThrough(4); }).start();
    allocateThrough(4);
    worker.join();
    write("large:", threads, ";");

    int status;
    const child = fork();
    if (child == 0)
    {
        allocateThrough(1);
        _exit(0);
    }
    assert(waitpid(child, &status, 0) == child && status == 0);

    foreach (list; lists)
    {
        while (list !is null)
        {
            auto next = list.next;
            list.next = null;
            list = next;
        }
    }
    GC.collect();
    write("small:", threads, ";");
    if (args[1] == "auto")
        awaitEndOf("dgcx-track");
    awaitEndOf("dgcx-scavenge");
    write("ready\n");
    stdout.flush();
    stdin.readln();
}
