// dgcx wins over a choice in rt_options that is spelt with `=`, which the runtime takes as `:`.
// Exits with 1 if a block has the size that the runtime's own collectors give it.
import core.memory : GC;

extern (C) __gshared string[] rt_options = ["gcopt=gc=conservative"];

int main() { return GC.sizeOf(GC.malloc(2049)) == 4096; }
