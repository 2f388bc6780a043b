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

const char *path_tidy(struct sonde_arena *arena, const char *path)
{
    char *tidy = sonde_duplicate(path, strlen(path));
    size_t size = 0;
    for (size_t length; *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");
        if (length == 2 && sonde_starts_with(path, "..")) {
            while (size > 0 && tidy[--size] != '/')
                continue;
        } else if (length != 1 || path[0] != '.') {
            memcpy(tidy + size, path - 1, length + 1);
            size += length + 1;
        }
    }
    tidy[SONDE_MAX(size, 1)] = '\0';
    return path_keep(arena, tidy);
}

bool path_is_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (!path[length] || path[length] == '/');
}

bool path_is_the_kernels(const char *path)
{
    return path_is_within(path, "/dev") || path_is_within(path, "/proc") ||
           path_is_within(path, "/sys");
}

int path_entry_order(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

const char *path_in_guest(const char *folder)
{
    bool is_taken = path_is_within(folder, GUEST_PROGRAMS) || path_is_the_kernels(folder);
    return is_taken || strpbrk(folder, ":;") ? SPARE_FOLDER : folder;
}
