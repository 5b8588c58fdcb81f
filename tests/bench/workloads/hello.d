// What starting and ending cost, with one allocation so that the collector does start.
import std.stdio : writeln;

void main(string[] args) { writeln("hello" ~ args[0][0 .. 0] ~ ", world"); }
