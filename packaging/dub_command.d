// What `dub run dgcx:cli` runs. It becomes the dgcx command that dub-build has built.
module dub_command;

version (linux) {} else static assert(false, "The dgcx command runs only on Linux.");

import core.stdc.stdio : perror;
import core.sys.posix.unistd : execv;
import std.path : dirName;

enum command = __FILE_FULL_PATH__.dirName.dirName ~ "/.dub/command/bin/dgcx";

// C's main, so that no D runtime takes --DRT options that are meant for the program.
extern (C) int main(int, char** arguments)
{
    arguments[0] = cast(char*) command.ptr;
    execv(command.ptr, arguments);
    perror("dgcx: cannot run " ~ command);
    return 125;
}
