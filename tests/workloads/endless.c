/* endless: prints "running", then spins in `forever` until a signal ends it. */
#include "workload.h"
#include <unistd.h>

DISTINCT void forever(void)
{
    for (;;)
        SPIN(1000000);
}

int main(void)
{
    REQUIRE(write(STDOUT_FILENO, "running\n", 8) == 8);
    forever();
}
