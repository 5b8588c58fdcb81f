// Associative arrays. A table's shadow has a word for each key, which is null if the key is absent.
module tables;

import graph, guard, model, random, report;
import sequence : Operation;

/// The entry of this key is never removed, so its destructor tells when the table has died.
private enum sentinelKey = size_t.max;

private void createAt(Place place, Operation operation)
{
    Table table;
    table[sentinelKey] = Value();
    const keys = 2 + operation.amount / 8 % 512;
    const id = enter(Kind.table, *cast(void**)&table, null, keys * wordSize, keys);
    blocks[id].shadow[] = 0;
    blocks[id].runsAtDeath = 1;
    table[sentinelKey].guard.tag = tagOf(id);
    store(place, Reference(id));
}

void newTable(Operation operation) { createAt(walk(operation.path), operation); }

private Id findTable(Operation operation)
{
    return find(operation, Kind.table, Kind.table, &createAt).reference.target;
}

void insert(Operation operation)
{
    const id = findTable(operation);
    auto table = &blocks[id];
    auto random = Random(operation.choice);
    foreach (i; 0 .. 1 + operation.amount / 16 % 64)
    {
        const key = random.below(table.cells.length);
        if (table.expected(key) is null) store(Place(id, key), Reference());
    }
    observe("length of a table", tableOf(table).length);
}

private void removeKey(Block* table, size_t key)
{
    check(tableOf(table).remove(key) == (table.expected(key) !is null),
        "a table has the keys it was given");
    table.expected(key) = null;
    table.cells[key] = Reference();
}

void remove(Operation operation)
{
    auto table = &blocks[findTable(operation)];
    auto random = Random(operation.choice);
    foreach (i; 0 .. 1 + operation.amount / 16 % 64)
        removeKey(table, random.below(table.cells.length));
}

/// Rehashes a table, or empties it so that it shrinks.
void reorganize(Operation operation)
{
    auto table = &blocks[findTable(operation)];
    if (operation.choice % 4 != 0) tableOf(table).rehash();
    else foreach (key; 0 .. table.cells.length) removeKey(table, key);
    ulong order;
    foreach (key; tableOf(table).keys) order = mix(order + key);
    observe("order of a table's keys", order);
    check(tableIsIntact(table), "reachable data is intact");
}

bool tableIsIntact(Block* table)
{
    size_t absent;
    foreach (key; 0 .. table.cells.length) absent += table.expected(key) is null;
    foreach (key, ref value; tableOf(table))
    {
        if (key == sentinelKey) continue;
        if (key >= table.cells.length || value.word !is table.expected(key)) return false;
    }
    return tableOf(table).length == table.cells.length - absent + 1;
}
