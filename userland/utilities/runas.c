/* runas UID COMMAND [ARGUMENT]...: runs a command as another user. */
#include "number.h"
#include <errno.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: runas UID COMMAND [ARGUMENT]...");
    int user = number_argument(argv[1], 10, 0, "a user ID");
    if (setgid(user) < 0 || setuid(user) < 0)
        err(1, "cannot become user %d", user);

    execvp(argv[2], argv + 2);
    /* A command line given as one quoted argument goes to the shell. */
    if (errno == ENOENT && argc == 3 && strchr(argv[2], ' '))
        execvp("sh", (char *[]){"sh", "-c", argv[2], NULL});
    err(errno == ENOENT ? 127 : 126, "%s", argv[2]);
}
