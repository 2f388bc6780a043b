/* Half of the work, beside a child that does the rest from the same addresses. */
#include "kernel/types.h"

#include "kernel/work.h"
#include "user/user.h"

__attribute__((noinline)) static void shade(void)
{
    SPEND(50);
}

int main(int argc, char **argv)
{
    static char *child[] = {"compress", 0};

    if (fork() == 0)
        exit(exec(child[0], child));
    for (int round = 0; round < 4; round++)
        shade();
    wait(0);
    return 0;
}
