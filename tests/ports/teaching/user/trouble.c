/* Two processes that each leak a page, meet at a lock, and cause a slow interrupt. */
#include "kernel/types.h"

#include "user/user.h"

int main(int argc, char **argv)
{
    int child = fork();
    leak();
    contend();
    use_disk();
    if (child)
        wait(0);
    return 0;
}
