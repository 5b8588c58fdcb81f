import core.runtime : Runtime;
import support;

class Local
{
    ~this() { sink = null; }
}

__gshared Local[] kept;

extern (C) void* gc_getProxy();

interface Collector {}

/// 0 if a list was damaged, 1 on dgcx, 2 on another collector.
extern (C) int plugin_work()
{
    auto list = makeList(300_000);
    foreach (i; 0 .. 100) kept ~= new Local;
    churn(50_000);
    collect();
    if (!isIntact(list, 300_000)) return 0;
    return typeid(cast(Object) cast(Collector) gc_getProxy()).name == "dgcx.Collector" ? 1 : 2;
}

extern (C) int plugin_start() { return Runtime.initialize(); }
extern (C) int plugin_stop() { return Runtime.terminate(); }
