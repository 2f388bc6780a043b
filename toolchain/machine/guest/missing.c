/* Keeps the last missing syscalls, and the last missing files that the host has. */
#include "machine/guest/missing.h"

#include "base/text.h"
#include "machine/guest/libraries.h"
#include "machine/guest/paths.h"

#include <unistd.h>

/* What loaders and C libraries look for in every run, and do without. */
static bool is_routine(const struct staging *staging, struct sonde_arena *arena, const char *path)
{
    const char *name = sonde_base_name(path);
    return sonde_starts_with(path, "/etc/ld.so.") || strcmp(path, "/etc/localtime") == 0 ||
           strcmp(path, "/etc/nsswitch.conf") == 0 || strcmp(path, "/lib") == 0 ||
           strcmp(path, "/usr/lib") == 0 || path_is_the_kernels(path) ||
           standard_library_folder(arena, staging->board, path) ||
           sonde_interner_find(&staging->libraries, name, strlen(name)) != UINT32_MAX;
}

/* The guest's working directory stands for the host's. NULL if --add would not help. */
static char *advice_on_file(const struct staging *staging, struct sonde_arena *arena,
                            const char *asked)
{
    const char *path = path_tidy(arena, asked), *source = path, *target = path;
    if (sonde_starts_with(asked, JOB_FOLDER "/../"))
        source = asked + strlen(JOB_FOLDER "/");
    else if (sonde_starts_with(path, JOB_FOLDER "/"))
        source = target = path + strlen(JOB_FOLDER "/");
    if (access(source, R_OK) != 0 || archive_has(&staging->archive, path) ||
        is_routine(staging, arena, path))
        return NULL;
    bool is_plain = !strchr(source, '/') && access(source, X_OK) != 0;
    return sonde_format("it found no %s, which the host has: --add %s%s%s brings it along", source,
                        source, is_plain ? "" : ":", is_plain ? "" : target);
}

static void keep(struct missing *missing, char *advice)
{
    size_t old = 0;
    while (old < MISSING_KEPT - 1 && missing->latest[old] &&
           strcmp(missing->latest[old], advice) != 0)
        old++;
    free(missing->latest[old]);
    memmove(missing->latest + 1, missing->latest, old * sizeof *missing->latest);
    missing->latest[0] = advice;
}

static void take_name(struct missing *missing, const struct staging *staging)
{
    struct sonde_arena arena = {0};
    char *advice = missing->text[0] == '/'
                       ? advice_on_file(staging, &arena, missing->text)
                       : sonde_format("it called syscall %s, which the reference kernel lacks: "
                                      "record it on Linux with perf, and give sonde the output of "
                                      "`perf script`",
                                      missing->text);
    if (advice)
        keep(missing, advice);
    sonde_arena_free(&arena);
}

void missing_receive(struct missing *missing, const struct staging *staging, const char *bytes,
                     size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] && missing->size < sizeof missing->text - 1)
            missing->text[missing->size++] = bytes[i];
        if (bytes[i])
            continue;
        missing->text[missing->size] = '\0';
        missing->size = 0;
        take_name(missing, staging);
    }
}

void missing_explain(const struct missing *missing, void (*say)(const char *format, ...))
{
    for (size_t i = MISSING_KEPT; i--;)
        if (missing->latest[i])
            say("before the program failed, %s", missing->latest[i]);
}

void missing_free(struct missing *missing)
{
    for (size_t i = 0; i < MISSING_KEPT; i++)
        free(missing->latest[i]);
}
