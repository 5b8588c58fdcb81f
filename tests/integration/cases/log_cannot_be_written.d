// Output that can no longer be written does not end the program. It collects, says that it is
// ready, waits for the end of its input, collects again and exits with 0.
import core.memory : GC;
import core.sys.posix.unistd : read, write;

__gshared int[] kept;

void collectOften()
{
    foreach (i; 0 .. 100)
    {
        kept = new int[1000];
        GC.collect();
    }
}

int main()
{
    char ignored;
    collectOften();
    if (write(1, "ready\n".ptr, 6) != 6 || read(0, &ignored, 1) != 0)
        return 1;
    collectOften();
    return 0;
}
