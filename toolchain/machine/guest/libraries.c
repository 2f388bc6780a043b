/* Looks for libraries in the order that the dynamic loader does. */
#include "machine/guest/libraries.h"

#include "base/text.h"
#include "machine/guest/paths.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>

/* %s stands for the board's triplet. */
static const char *const system_folders[] = {
    "/lib/%s",     "/usr/lib/%s", "/lib64",   "/usr/lib64",
    "/usr/%s/lib", "/lib",        "/usr/lib", "/usr/local/lib",
};
enum {
    CROSS_FOLDER = 4 /* a cross compiler's; those before it are the loader's own */
};

struct search {
    struct sonde_arena *arena;
    const struct board *board;
    const char *name, *origin;
    const char *found;
};

bool is_binary_for(const struct board *board, const char *path)
{
    struct sonde_elf elf;
    if (!sonde_elf_open(&elf, path, NULL))
        return false;
    bool matches = strcmp(sonde_elf_cpu_name(&elf), board->name) == 0;
    sonde_elf_close(&elf);
    return matches;
}

static char *system_folder(const struct board *board, size_t index)
{
    return sonde_format(system_folders[index], board->triplet);
}

const char *standard_library_folder(struct sonde_arena *arena, const struct board *board,
                                    const char *folder)
{
    for (size_t i = 0; i <= CROSS_FOLDER; i++)
        if (strcmp(path_keep(arena, system_folder(board, i)), folder) == 0)
            return i == CROSS_FOLDER ? "/lib" : folder;
    return NULL;
}

const char *find_system_libraries(struct sonde_arena *arena, const struct board *board)
{
    for (size_t i = 0; i < CROSS_FOLDER; i++) {
        const char *folder = path_keep(arena, system_folder(board, i));
        if (is_binary_for(board, path_join(arena, folder, "libc.so.6")))
            return folder;
    }
    return NULL;
}

static void try_folder(struct search *search, const char *folder)
{
    char *path = sonde_format("%s/%s", folder, search->name);
    if (!search->found && is_binary_for(search->board, path))
        search->found = sonde_arena_copy(search->arena, path, strlen(path));
    free(path);
}

static void try_listed_folder(struct search *search, const char *entry)
{
    const char *origin = "";
    static const char *const spellings[] = {"$ORIGIN", "${ORIGIN}"};
    for (size_t i = 0; i < SONDE_COUNT(spellings); i++)
        if (sonde_starts_with(entry, spellings[i])) {
            origin = search->origin;
            entry += strlen(spellings[i]);
        }
    char *expanded = sonde_format("%s%s", origin, entry), *folder = realpath(expanded, NULL);
    if (folder)
        try_folder(search, folder);
    free(folder);
    free(expanded);
}

static void try_list(struct search *search, const char *list)
{
    while (list && *list) {
        size_t length = strcspn(list, ":");
        char *entry = sonde_duplicate(list, length);
        try_listed_folder(search, entry);
        free(entry);
        list += length + (list[length] == ':');
    }
}

static void try_system_folders(struct search *search)
{
    for (size_t i = 0; i < SONDE_COUNT(system_folders); i++) {
        char *folder = system_folder(search->board, i);
        try_folder(search, folder);
        free(folder);
    }
}

static void try_configured_folders(struct search *search)
{
    glob_t lists;
    if (search->found || glob("/etc/ld.so.conf.d/*.conf", 0, NULL, &lists) != 0)
        return;
    for (size_t i = 0; i < lists.gl_pathc; i++) {
        FILE *list = fopen(lists.gl_pathv[i], "r");
        for (char line[PATH_MAX]; list && fgets(line, sizeof line, list);) {
            line[strcspn(line, " \t\r\n#")] = '\0';
            if (line[0] == '/')
                try_listed_folder(search, line);
        }
        if (list)
            fclose(list);
    }
    globfree(&lists);
}

const char *find_library(struct sonde_arena *arena, const struct board *board, const char *name,
                         const struct sonde_elf *user, const char *origin)
{
    struct search search = {.arena = arena, .board = board, .name = name, .origin = origin};
    const char *run_path = sonde_elf_dynamic_string(user, SONDE_DYNAMIC_RUNPATH, 0);
    if (!run_path)
        try_list(&search, sonde_elf_dynamic_string(user, SONDE_DYNAMIC_RPATH, 0));
    try_list(&search, getenv("LD_LIBRARY_PATH"));
    try_list(&search, run_path);
    try_system_folders(&search);
    try_configured_folders(&search);
    try_folder(&search, origin);
    return search.found;
}

const char *find_loader(struct sonde_arena *arena, const struct board *board, const char *path)
{
    if (path[0] != '/')
        return NULL;
    if (is_binary_for(board, path))
        return sonde_arena_copy(arena, path, strlen(path));
    /* A cross compiler's loader lies among its libraries. */
    struct search search = {.arena = arena, .board = board, .name = sonde_base_name(path)};
    try_system_folders(&search);
    return search.found;
}
