// The differential driver. run.py runs it on both collectors.
//
// It keeps a graph of blocks in the collected heap, and a model of that graph outside it. Each
// operation changes both, and checks what the collector answers: against a rule where the model
// knows the answer, and against the other collector, through a digest, where it does not.
module main;

import audit : allowedStrays, mostStrays;
import core.stdc.stdio;
import core.stdc.stdlib : strtoull;
import interpreter : interpret;
import report, sequence;

private enum usage = "usage: driver print SEED LENGTH        write a sequence
       driver run SEED LENGTH STRAYS   perform it, and allow for this many stray pointers
       driver replay STRAYS            perform standard input, and print each answer
";

private ulong number(string digits) { return strtoull((digits ~ '\0').ptr, null, 10); }

int main(string[] args)
{
    const command = args.length > 1 ? args[1] : "";
    Operation[] operations;
    if (args.length == 4 && command == "print" || args.length == 5 && command == "run")
        operations = generate(number(args[2]), number(args[3]));
    else if (args.length != 3 || command != "replay")
    {
        fputs(usage, stderr);
        return 2;
    }
    else if (!read(stdin, operations))
    {
        fprintf(stderr, "driver: line %zu is not an operation\n", operations.length + 1);
        return 2;
    }
    if (command == "print")
    {
        print(operations);
        return 0;
    }
    allowedStrays = number(args[$ - 1]);
    printsAnswers = command == "replay";
    interpret(operations);
    printf("done operations=%zu answers=%zu digest=%zu strays=%zu\n", step, answers, digest,
        mostStrays);
    return 0;
}
