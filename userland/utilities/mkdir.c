/* mkdir [-p] FOLDER...: makes folders; with -p their parents too, and one may exist already. */
#include <err.h>
#include <errno.h>
#include <stdbool.h>
#include <string.h>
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
    bool parents = argc > 1 && strcmp(argv[1], "-p") == 0;
    int status = 0;
    if (argc < 2 + parents)
        errx(2, "usage: mkdir [-p] FOLDER...");
    for (int i = 1 + parents; i < argc; i++) {
        if (parents ? !make_with_parents(argv[i]) : mkdir(argv[i], 0777) < 0) {
            warn("%s", argv[i]);
            status = 1;
        }
    }
    return status;
}
