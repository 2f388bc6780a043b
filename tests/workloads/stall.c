/* stall [MILLIONS]: spends 30% of that many million instructions (100) in the kernel with
 * interrupts off. */
#include "workload.h"
#include <fcntl.h>
#include <unistd.h>

DISTINCT void in_user_mode(void)
{
    SPIN(700000);
}

DISTINCT void in_the_kernel(int stall)
{
    REQUIRE(write(stall, "300000", 6) == 6);
}

int main(int argc, char **argv)
{
    int stall = open("/sys/kernel/stall", O_WRONLY);
    for (long rounds = argument(argc, argv, 1, 100); rounds > 0; rounds--) {
        in_user_mode();
        in_the_kernel(stall);
    }
    return 0;
}
