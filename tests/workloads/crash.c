/* crash: runs 20 million instructions in `before_the_crash`, then dies of SIGSEGV. */
#include "workload.h"

DISTINCT void before_the_crash(void)
{
    SPIN(20000000);
}

DISTINCT void write_to_nowhere(void)
{
    static int *volatile nowhere;
    *nowhere = 1; // NOLINT(clang-analyzer-core.NullDereference): the point of it
}

int main(void)
{
    before_the_crash();
    write_to_nowhere();
    return 0;
}
