/* sleep SECONDS: waits. SECONDS may have a fraction. */
#include <ctype.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(2, "usage: sleep SECONDS");
    struct timespec duration = {0};
    char *next = argv[1];
    if (isdigit(*next))
        duration.tv_sec = strtol(next, &next, 10);
    if (*next == '.') {
        next++;
        for (long weight = 100000000; isdigit(*next); weight /= 10)
            duration.tv_nsec += (*next++ - '0') * weight;
    }
    if (*next || next == argv[1] || strcmp(argv[1], ".") == 0)
        errx(2, "'%s' is not a number of seconds", argv[1]);
    if (nanosleep(&duration, NULL) < 0)
        err(1, "%s", argv[1]);
    return 0;
}
