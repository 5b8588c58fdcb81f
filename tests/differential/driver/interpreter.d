// Performs a sequence.
module interpreter;

import model : openModel, unpinAll;
import report : step;
import sequence;

private __gshared const(Operation)[] program;
private __gshared uint nesting;

private void perform(Operation operation)
{
    import arrays, audit, control, graph, neighbours, objects, raw, rival, roots, tables, threads,
        weak;

    final switch (operation.verb)
    {
        foreach (name; __traits(allMembers, Verb))
        {
    case __traits(getMember, Verb, name):
            return mixin(name ~ "(operation)");
        }
    }
}

/// Performs up to `count` more operations, some of which come back here.
void performNext(size_t count)
{
    enum deepest = 4;
    if (nesting == deepest) return;
    ++nesting;
    for (const end = step + count; step < end && step < program.length; unpinAll())
        perform(program[step++]);
    --nesting;
}

/// Ends by checking the heap as the sequence left it, and again with no roots.
void interpret(const Operation[] operations)
{
    import audit : reclaim;
    import roots : Cells, clearRoots, closeRoots, openRoots;
    import weak : releaseResources;

    Cells onStack;
    program = operations;
    openModel(operations.length);
    openRoots(onStack);
    performNext(operations.length);
    reclaim(Operation());
    clearRoots();
    releaseResources();
    reclaim(Operation());
    closeRoots();
}
