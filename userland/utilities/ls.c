/* ls [-al1] [PATH]...: lists names, one to a line; with -l also mode, owner and size. */
#include "flags.h"
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static void print_details(const char *path)
{
    struct stat status = {0};
    lstat(path, &status);
    char mode[] = "-rwxrwxrwx";
    mode[0] = "?pc?d?b?-?l?s???"[(status.st_mode & S_IFMT) >> 12];
    for (int bit = 0; bit < 9; bit++)
        if (!(status.st_mode >> bit & 1))
            mode[9 - bit] = '-';
    if (status.st_mode & S_ISUID)
        mode[3] = 's';
    printf("%s %5u %10ld ", mode, status.st_uid, status.st_size);
}

static void print_entry(const char *path, const char *name)
{
    if (flag_given['l'])
        print_details(path);
    puts(name);
}

static int compare_entries(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static bool list_folder(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    char **names = NULL;
    size_t count = 0;
    for (struct dirent *entry; (entry = readdir(folder));) {
        if (entry->d_name[0] == '.' && !flag_given['a'])
            continue;
        char **grown = realloc(names, (count + 1) * sizeof *names);
        char *name = strdup(entry->d_name);
        if (!grown || !name)
            err(1, "%s", path);
        names = grown;
        names[count++] = name;
    }
    closedir(folder);

    qsort(names, count, sizeof *names, compare_entries);
    for (size_t i = 0; i < count; i++) {
        char child[PATH_MAX];
        snprintf(child, sizeof child, "%s/%s", path, names[i]);
        print_entry(child, names[i]);
        free(names[i]);
    }
    free(names);
    return true;
}

static bool list(const char *path, bool titled)
{
    struct stat status;
    if (stat(path, &status) == 0) {
        if (!S_ISDIR(status.st_mode)) {
            print_entry(path, path);
            return true;
        }
        if (titled)
            printf("%s:\n", path);
        if (list_folder(path))
            return true;
    }
    warn("%s", path);
    return false;
}

int main(int argc, char **argv)
{
    char **paths = read_flags(argv, "al1");
    long count = argv + argc - paths;
    bool succeeded = count > 0 || list(".", false);
    for (long i = 0; i < count; i++)
        succeeded &= list(paths[i], count > 1);
    return !succeeded;
}
