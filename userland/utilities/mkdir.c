/* mkdir [-p] FOLDER...: makes folders; with -p their parents too, and one may exist already. */
#include "flags.h"
#include <errno.h>
#include <sys/stat.h>

static bool make_with_parents(char *path)
{
    for (char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777); /* a failure that matters shows again below */
        *slash = '/';
    }
    struct stat status;
    return mkdir(path, 0777) == 0 ||
           (errno == EEXIST && stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

int main(int argc, char **argv)
{
    char **folder = read_flags(argv, "p");
    int status = 0;
    if (folder == argv + argc)
        errx(2, "usage: mkdir [-p] FOLDER...");
    for (; *folder; folder++) {
        if (flag_given['p'] ? !make_with_parents(*folder) : mkdir(*folder, 0777) < 0) {
            warn("%s", *folder);
            status = 1;
        }
    }
    return status;
}
