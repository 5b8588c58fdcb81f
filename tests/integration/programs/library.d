// A shared library whose objects live in the heap of the D program that loads it.
module library;

__gshared size_t* census;

class Resident
{
    Resident next;

    this(Resident next)
    {
        this.next = next;
        ++*census;
    }

    ~this() { --*census; }
}

__gshared Resident inGlobal;
Resident inThreadLocal;

/// Counts the library's objects in `living`. Returns one that only the caller will hold.
extern (C) Object library_populate(size_t* living)
{
    census = living;
    foreach (i; 0 .. 200)
    {
        inGlobal = new Resident(inGlobal);
        inThreadLocal = new Resident(inThreadLocal);
    }
    return new Resident(inGlobal);
}
