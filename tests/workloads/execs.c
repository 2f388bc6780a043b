/* execs N THOUSANDS PROGRAM [ARGUMENT]...: spins that many thousand instructions before each of N
 * execs: of itself, and last of PROGRAM. */
#include "workload.h"
#include <stdio.h>
#include <unistd.h>

DISTINCT void before_exec(long thousands)
{
    SPIN(thousands * 1000);
}

int main(int argc, char **argv)
{
    if (argc < 4)
        errx(2, "usage: execs N THOUSANDS PROGRAM [ARGUMENT]...");
    before_exec(atol(argv[2]));

    char left[32];
    snprintf(left, sizeof left, "%ld", atol(argv[1]) - 1);
    argv[1] = left;
    char **next = atol(left) > 0 ? argv : argv + 3;
    execvp(next[0], next);
    err(1, "%s", next[0]);
}
