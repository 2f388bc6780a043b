/* Hands a file to the desktop's own opener. */
#include "viewer/desktop.h"

#include "base/program.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value;
}

static char *find_opener(void)
{
#ifdef __APPLE__
    return is_set("SSH_CONNECTION") ? NULL : sonde_find_program("open");
#else
    return is_set("DISPLAY") || is_set("WAYLAND_DISPLAY") ? sonde_find_program("xdg-open") : NULL;
#endif
}

/* The browser may outlive sonde, so it gets neither the terminal nor its signals. */
static void start_detached(const char *program, const char *argument)
{
    if (fork() != 0)
        return;
    int nothing = open("/dev/null", O_RDWR);
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        dup2(nothing, descriptor);
    setsid();
    execl(program, program, argument, (char *)NULL);
    _exit(EXIT_FAILURE);
}

void open_on_desktop(const char *path)
{
    /* An absolute path cannot be taken for an option or an address. */
    char *opener = find_opener(), *absolute = realpath(path, NULL);
    struct stat status;
    if (opener && absolute && stat(absolute, &status) == 0 && S_ISREG(status.st_mode))
        start_detached(opener, absolute);
    free(absolute);
    free(opener);
}
