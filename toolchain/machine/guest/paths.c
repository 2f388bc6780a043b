/* Takes paths apart and puts them together. */
#include "machine/guest/paths.h"

#include "base/text.h"

#define SPARE_FOLDER "/usr/local/bin"

const char *path_keep(struct sonde_arena *arena, char *text)
{
    const char *copy = text ? sonde_arena_copy(arena, text, strlen(text)) : NULL;
    free(text);
    return copy;
}

const char *path_join(struct sonde_arena *arena, const char *folder, const char *name)
{
    return path_keep(arena, sonde_format("%s/%s", strcmp(folder, "/") ? folder : "", name));
}

const char *path_folder(struct sonde_arena *arena, const char *path)
{
    size_t length = sonde_base_name(path) - path;
    return length ? sonde_arena_copy(arena, path, SONDE_MAX(length - 1, 1)) : ".";
}

const char *path_real_folder(struct sonde_arena *arena, const char *path)
{
    const char *folder = path_keep(arena, realpath(path_folder(arena, path), NULL));
    return folder ? folder : SPARE_FOLDER;
}

const char *path_in_guest(const char *folder)
{
    static const char *const taken[] = {GUEST_PROGRAMS, "/dev", "/proc", "/sys"};
    for (size_t i = 0; i < SONDE_COUNT(taken); i++) {
        size_t length = strlen(taken[i]);
        if (strncmp(folder, taken[i], length) == 0 && (!folder[length] || folder[length] == '/'))
            return SPARE_FOLDER;
    }
    return strpbrk(folder, ":;") ? SPARE_FOLDER : folder;
}
