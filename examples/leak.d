// A server that forgets to close its sessions, among much short-lived garbage.
// Usage: leak [wait]. With an argument it stays alive until its standard input ends.
module leak;

import std.conv : to;
import std.stdio : stdin, stdout, writeln;

class Session
{
    string user;
    long[24] history;
}

Session[long] openSessions;

void logIn(long id)
{
    auto session = new Session;
    session.user = "user " ~ id.to!string;
    openSessions[id] = session; // Nothing ever removes it.
}

size_t respond(long id)
{
    auto page = new char[200 + id % 800];
    return (page ~ id.to!string).length;
}

void main(string[] args)
{
    size_t sent;
    foreach (id; 0 .. 3_000_000)
    {
        sent += respond(id);
        if (id % 20 == 0)
            logIn(id);
    }
    writeln("sent ", sent, " bytes");
    stdout.flush();
    if (args.length > 1)
        stdin.readln();
}
