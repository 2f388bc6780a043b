/* Uses `profile` in three ways, looks for pages that it has kept, and then crashes the kernel. */
#include "kernel/types.h"

#include "user/user.h"

static void start(char **words)
{
    if (fork() == 0)
        exit(exec(words[0], words));
}

int main(int argc, char **argv)
{
    /* In the words that xv6's shell would make of them. */
    static char *running[] = {"render", 0};
    static char *by_pid[] = {"profile", "-p", "2", "-w", 0};
    static char *command[] = {"profile", "-c", "\"render", "twice\"", "-F", "5000", 0};
    static char *everything[] = {"profile", "-a", "-t", "all", "-c", "trouble", 0};
    int pages_before = pages();

    start(running);
    start(by_pid);
    wait(0);
    wait(0);
#ifdef PROFILES_ONCE
    for (;;)
        continue;
#endif
    start(command);
    wait(0);
    fprintf(1, pages() == pages_before ? "every page is back\n" : "pages have leaked\n");
    start(everything);
    wait(0);
    fprintf(1, "finished\n");
    if (fork() == 0) {
        for (int i = 0; i < 20; i++)
            grind();
        crash();
    }
    return wait(0);
}
