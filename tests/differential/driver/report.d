// What the driver tells the runner: a broken rule, or the answers that both collectors must share.
module report;

import core.stdc.stdio;
import core.sys.posix.unistd : _exit;
import random : mix;

__gshared size_t step;  // How many operations have begun.
__gshared size_t answers;
__gshared ulong digest;
__gshared bool printsAnswers;

/// Safe in a finalizer, since it neither allocates nor throws.
void check(bool holds, string rule, string file = __FILE__, int line = __LINE__)
{
    if (holds) return;
    printf("broken %zu %.*s (%.*s:%d)\n", step, cast(int) rule.length, rule.ptr,
        cast(int) file.length, file.ptr, line);
    fflush(stdout);
    _exit(1);
}

/// Records an answer that must not depend on the collector.
void observe(string question, ulong answer)
{
    digest = mix(digest + answer + step);
    ++answers;
    if (printsAnswers)
        printf("answer %zu %.*s: %zu\n", step, cast(int) question.length, question.ptr, answer);
}
