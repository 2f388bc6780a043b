/* split [MILLIONS]: runs that many million instructions (100), as 60, 30 and 10%. */
#include "workload.h"

DISTINCT void sixty(void)
{
    SPIN(600000);
}

DISTINCT void thirty(void)
{
    SPIN(300000);
}

DISTINCT void ten(void)
{
    SPIN(100000);
}

DISTINCT void one_round(void)
{
    sixty();
    thirty();
    ten();
}

int main(int argc, char **argv)
{
    for (long rounds = argument(argc, argv, 1, 100); rounds > 0; rounds--)
        one_round();
    return 0;
}
