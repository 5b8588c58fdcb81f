// A classic D bug: the only pointer to a collected block is in malloc memory.
// It goes unnoticed until the program allocates enough to collect.
import core.memory : GC;
import core.stdc.stdlib : malloc;
import std.stdio : writefln;

struct Account { long balance; }
struct Session { Account* account; }

Session* openSession(bool fixed)
{
    auto session = cast(Session*) malloc(Session.sizeof);
    if (fixed)
        GC.addRange(session, Session.sizeof);
    session.account = new Account(100);
    return session;
}

void main(string[] args)
{
    Session*[8] sessions;
    foreach (ref session; sessions)
        session = openSession(args.length > 1);
    foreach (session; sessions)
        session.account.balance += 1;
    auto report = new long[sessions.length];
    foreach (i, session; sessions)
        report[i] = session.account.balance;
    writefln("%(%x %)", report);
}
