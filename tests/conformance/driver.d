/// Runs the unit tests that it is linked with, and then collects what they left.
module driver;

import core.memory : GC;
import core.runtime : Runtime, UnitTestResult;
import core.stdc.stdio : printf;

// The runtime's tester would run a module twice if the library's copy of it is linked in too.
shared static this()
{
    Runtime.extendedModuleUnitTester = () => UnitTestResult(0, 0, /*runMain*/ true);
}

int main()
{
    foreach (m; ModuleInfo)
    {
        if (m is null || m.unitTest is null)
            continue;
        m.unitTest()();
        GC.collect();
        printf("\ntested %.*s\n", cast(int) m.name.length, m.name.ptr);
        return 0;
    }
    return 1;
}
