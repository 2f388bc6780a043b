/* 30 percent of the work in a function, and 20 in the kernel with interrupts off. */
#include "kernel/types.h"

#include "kernel/work.h"
#include "user/user.h"

__attribute__((noinline)) static void squeeze(void)
{
    SPEND(30);
}

int main(int argc, char **argv)
{
    for (int round = 0; round < 4; round++) {
        squeeze();
        grind();
    }
    return 0;
}
