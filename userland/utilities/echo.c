/* echo [-n] WORD...: prints its arguments. */
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    bool newline = argc < 2 || strcmp(argv[1], "-n") != 0;
    for (int i = newline ? 1 : 2; i < argc; i++)
        printf("%s%s", argv[i], i + 1 < argc ? " " : "");
    if (newline)
        putchar('\n');
    if (fflush(stdout) != 0 || ferror(stdout))
        err(1, "cannot write");
    return 0;
}
