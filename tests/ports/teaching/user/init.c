/* Runs the work, under `profile` if the kernel has the syscall. Then looks for leaked pages. */
#include "kernel/types.h"

#include "kernel/calls.h"
#include "user/user.h"

int main(int argc, char **argv)
{
    static char *command[] = {"profile", "-c", "render", 0};
    char **words = profile(0, 0) == -1 ? command + 2 : command;
    int pages_before = pages();

    for (int i = 0; i < 40000; i++) /* so that some samples fall in the trampoline */
        getpid();
    if (fork() == 0)
        exit(exec(words[0], words));
    wait(0);
    printf(pages() == pages_before ? "every page is back\n" : "pages have leaked\n");
    return 0;
}
