/* Finds the paths that match a pattern with * and ?. */
#include "shell.h"
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Matches a name against the pattern's first component. */
static bool matches(const char *pattern, const char *name)
{
    for (; *pattern && *pattern != '/'; pattern++, name++) {
        if (*pattern == '*')
            return matches(pattern + 1, name) || (*name && matches(pattern, name + 1));
        bool any = *pattern == '?';
        pattern += *pattern == '\\';
        if (!*name || (!any && *name != *pattern))
            return false;
    }
    return !*name;
}

static char *join(const char *folder, const char *name, size_t length)
{
    size_t size = strlen(folder) + length + 1;
    char *path = allocate(size);
    snprintf(path, size, "%s%s", folder, name);
    return path;
}

/* `found` is what has matched so far, and `pattern` what is left. */
static void search(struct words *paths, char *found, const char *pattern)
{
    if (!*pattern) {
        if (access(found, F_OK) == 0)
            words_add(paths, found);
        return;
    }
    size_t length = *pattern == '/' ? 1 : strcspn(pattern, "/");
    if (strcspn(pattern, "*?\\") >= length) {
        search(paths, join(found, pattern, length), pattern + length);
        return;
    }

    DIR *folder = opendir(*found ? found : ".");
    if (!folder)
        return;
    for (struct dirent *entry; (entry = readdir(folder));) {
        const char *name = entry->d_name;
        bool is_link_to_folder = strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
        if (!is_link_to_folder && (*name != '.' || *pattern == '.') && matches(pattern, name))
            search(paths, join(found, name, strlen(name)), pattern + length);
    }
    closedir(folder);
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

void add_matching_paths(struct words *words, const char *pattern)
{
    size_t first = words->count;
    search(words, "", pattern);
    if (words->count > first)
        qsort(words->items + first, words->count - first, sizeof *words->items, compare_paths);
}
