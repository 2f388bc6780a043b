/* Finds sonde's own file, also through links. */
#include "machine/installation.h"

#include "base/memory.h"
#include "base/program.h"

static char *find_own_file(const char *sonde)
{
    char *path = realpath("/proc/self/exe", NULL);
    if (path)
        return path;
    char *on_path = strchr(sonde, '/') ? NULL : sonde_find_program(sonde);
    path = realpath(on_path ? on_path : sonde, NULL);
    free(on_path);
    return path;
}

char *installation_prefix(const char *sonde, struct sonde_error *error)
{
    char *prefix = find_own_file(sonde);
    if (!prefix) {
        sonde_fail_errno(error, "cannot tell where %s is installed", sonde);
        return NULL;
    }
    for (int level = 0; level < 2 && strrchr(prefix, '/'); level++)
        *strrchr(prefix, '/') = '\0';
    return prefix;
}
