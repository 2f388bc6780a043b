/* endless [deaf]: prints "running", then spins in `forever`. With "deaf" it ignores SIGINT. */
#include "workload.h"
#include <signal.h>
#include <string.h>
#include <unistd.h>

DISTINCT void forever(void)
{
    for (;;)
        SPIN(1000000);
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "deaf") == 0)
        signal(SIGINT, SIG_IGN);
    REQUIRE(write(STDOUT_FILENO, "running\n", 8) == 8);
    forever();
}
