/* deep [DEPTH] [MILLIONS]: runs that many million instructions (10) under DEPTH (16) calls of
 * descend. */
#include "workload.h"

DISTINCT void bottom(long millions)
{
    SPIN(millions * 1000000);
}

DISTINCT void descend(long depth, long millions)
{
    if (depth > 1)
        descend(depth - 1, millions);
    else
        bottom(millions);
}

int main(int argc, char **argv)
{
    descend(argument(argc, argv, 1, 16), argument(argc, argv, 2, 10));
    return 0;
}
