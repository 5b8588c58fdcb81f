// Makes a compiler say where its sources of druntime and Phobos are.
import std.meta;
