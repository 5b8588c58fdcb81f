// Sequences of operations: made from a seed, printed, and read back.
//
// An operation's numbers mean something in every state of the heap, so every part of a sequence is
// a sequence too. That is what lets the runner shrink one.
module sequence;

import core.stdc.stdio;
import core.stdc.stdlib : calloc, realloc;
import core.stdc.string : strcmp;
import random;

/// Each is performed by the function of the same name. Those from onThread on are costly.
enum Verb
{
    allocate, reallocate, extend, changeAttributes, query, free, misuse,
    newArray, append, reserve, slice, assumeSafe,
    newObject, newClosure, destroyObject, synchronize, runFinalizers,
    newTable, insert, remove, reorganize,
    link, swap, drop, relocateRoots, registerBriefly,
    onThread, onFiber, whileDisabled, startRival,
    litter, collect, minimize, reserveHeap, statistics, verify, reclaim,
    exhaust, queryPastEnd, appendPastEnd, freeTwice, useWeakTable, watchDestructors, discardOwners,
}

struct Operation
{
    Verb verb;
    uint path;  // Seeds the walk from a root to the cell that is operated on.
    uint amount;  // Usually a size in bytes. From 1 to `largestAmount`.
    uint choice;  // Seeds every other decision.
}

private enum largestAmount = 4 << 20;

private immutable string[Verb.max + 1] names = [__traits(allMembers, Verb)];

const(char)* nameOf(Verb verb) { return names[verb].ptr; }

/// Roughly how often a verb comes up in 100,000 operations.
private uint usualWeight(Verb verb)
{
    with (Verb) final switch (verb)
    {
    case allocate, newArray, newObject, append: return 12_000;
    case link, swap, query, insert, newClosure: return 4000;
    case reallocate, changeAttributes, free, reserve, slice, assumeSafe: return 3000;
    case extend, destroyObject, synchronize, newTable, remove, drop: return 2000;
    case misuse, reorganize, registerBriefly: return 500;
    case litter, onFiber: return 50;
    case relocateRoots, onThread, whileDisabled: return 20;
    case queryPastEnd, appendPastEnd, freeTwice, useWeakTable: return 10;
    case startRival, statistics, verify, exhaust, watchDestructors: return 5;
    case collect, minimize, reserveHeap, runFinalizers, reclaim, discardOwners: return 2;
    }
}

/// Mostly small, and often next to a size at which a collector changes its method.
private uint randomSize(ref Random random)
{
    const bits = random.oneIn(4000) ? 21 : random.oneIn(150) ? 17 : random.oneIn(12) ? 13 : 8;
    const limit = 16u << random.below(bits - 3);
    if (random.oneIn(8)) return limit;
    if (random.oneIn(8)) return limit + 2 - random.below(limit > 16 ? 24 : 8);
    return 1 + random.below(limit);
}

/// Each seed has its own mix, with some verbs left out: a bug that frees or explicit collections
/// would hide shows in the sequences that have none.
Operation[] generate(ulong seed, size_t length)
{
    auto random = Random(mix(seed));
    uint[Verb.max + 1] ceilings;
    uint total;
    foreach (verb, ref ceiling; ceilings)
        ceiling = total += usualWeight(cast(Verb) verb) * random.below(4);
    auto operations = (cast(Operation*) calloc(length, Operation.sizeof))[0 .. length];
    foreach (ref operation; operations)
    {
        const ticket = random.below(total);
        auto verb = Verb.min;
        while (verb < Verb.max && ceilings[verb] <= ticket) ++verb;
        operation = Operation(verb, random.next(), randomSize(random), random.next());
    }
    return operations;
}

void print(const Operation[] operations)
{
    foreach (each; operations)
        printf("%s %u %u %u\n", nameOf(each.verb), each.path, each.amount, each.choice);
}

private bool parse(const(char)* line, out Operation operation)
{
    char[32] name;
    ulong[3] numbers;
    char excess;
    auto format = "%31s %zu %zu %zu %c".ptr;  // GDC 11 rejects the arguments of a literal one.
    if (sscanf(line, format, name.ptr, &numbers[0], &numbers[1], &numbers[2], &excess) != 4)
        return false;
    if ((numbers[0] | numbers[2]) > uint.max || numbers[1] - 1 >= largestAmount) return false;
    operation =
        Operation(Verb.min, cast(uint) numbers[0], cast(uint) numbers[1], cast(uint) numbers[2]);
    while (strcmp(nameOf(operation.verb), name.ptr) != 0)
        if (operation.verb++ == Verb.max) return false;
    return true;
}

/// Reads what print() wrote. Returns false at the first line that is anything else.
bool read(FILE* file, out Operation[] operations)
{
    for (char[256] line; fgets(line.ptr, line.length, file);)
    {
        Operation next;
        if (!parse(line.ptr, next)) return false;
        const length = operations.length + 1;
        operations = (cast(Operation*) realloc(operations.ptr, length * next.sizeof))[0 .. length];
        operations[$ - 1] = next;
    }
    return true;
}
