/* Finds the files in which a function to be probed may be. */
#include "symbols.h"
#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL_SYMBOLS "/boot/kernel.symbols"

#if defined(__x86_64__)
#define CPU "x86_64"
#else
#define CPU "riscv64"
#endif
#define TRIPLET CPU "-linux-gnu"
#define MUSL "/lib/ld-musl-" CPU ".so.1" /* its loader is its C library */
#define LIBRARY_FOLDERS "/lib/" TRIPLET ":/usr/lib/" TRIPLET ":/lib64:/usr/lib64:/lib:/usr/lib"

static const char *last_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* "libc" will do for libc.so.6, and "kernel" for its symbols. */
static bool is_called(const struct binary *binary, const char *name)
{
    const char *own = strchr(name, '/') ? binary->path : last_name(binary->path);
    size_t length = strlen(name);
    return strncmp(own, name, length) == 0 && (!own[length] || own[length] == '.');
}

static struct binary *add_binary(struct binary **list, const char *path)
{
    for (; *list; list = &(*list)->next)
        if (strcmp((*list)->path, path) == 0)
            return *list;
    struct binary *binary = malloc(sizeof *binary);
    if (binary && open_binary(binary, path))
        return *list = binary;
    free(binary);
    return NULL;
}

static struct binary *add_from_folders(struct binary **list, const char *folders, const char *name)
{
    struct binary *binary = NULL;
    while (!binary && folders && *folders) {
        char path[PATH_MAX];
        int length = (int)strcspn(folders, ":");
        snprintf(path, sizeof path, "%.*s/%s", length, folders, name);
        binary = add_binary(list, path);
        folders += length + (folders[length] == ':');
    }
    return binary;
}

static struct binary *add_library(struct binary **list, const char *name)
{
    if (strchr(name, '/'))
        return add_binary(list, name);
    struct binary *binary = add_from_folders(list, getenv("LD_LIBRARY_PATH"), name);
    return binary ? binary : add_from_folders(list, LIBRARY_FOLDERS, name);
}

static void add_mapped_code(struct binary **list, pid_t pid)
{
    char line[PATH_MAX];
    snprintf(line, sizeof line, "/proc/%d/maps", pid);
    FILE *maps = fopen(line, "r");
    if (!maps)
        return;
    while (fgets(line, sizeof line, maps)) {
        line[strcspn(line, "\n")] = '\0';
        if (strstr(line, "xp ") && strchr(line, '/'))
            add_binary(list, strchr(line, '/'));
    }
    fclose(maps);
}

static void add_needed_libraries(struct binary **list)
{
    const char *name;
    for (const struct binary *binary = *list; binary; binary = binary->next)
        for (size_t i = 0; (name = needed_library(binary, i)); i++)
            add_library(list, strcmp(name, "libc.so") == 0 ? MUSL : name);
}

void add_binaries_in_use(struct binary **list, const char *program, pid_t pid)
{
    if (program) {
        add_binary(list, program);
        add_needed_libraries(list);
    } else if (pid > 0) {
        add_mapped_code(list, pid);
    }
}

static void add_folder(struct binary **list, const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (struct dirent *entry; (entry = readdir(folder));)
        add_from_folders(list, path, entry->d_name);
    closedir(folder);
}

void add_binaries_of_children(struct binary **list)
{
    for (const char *folders = getenv("PATH"); folders && *folders;) {
        char path[PATH_MAX];
        int length = (int)strcspn(folders, ":");
        snprintf(path, sizeof path, "%.*s", length, folders);
        if (strcmp(path, "/bin") != 0 && strcmp(path, "/usr/bin") != 0)
            add_folder(list, path);
        folders += length + (folders[length] == ':');
    }
    add_library(list, "libc.so.6");
    add_library(list, MUSL);
    add_needed_libraries(list);
}

struct binary *list_binaries(const char *program, pid_t pid)
{
    struct binary *list = NULL;
    add_binaries_in_use(&list, program, pid);
    struct binary *kernel = add_binary(&list, KERNEL_SYMBOLS);
    if (kernel)
        kernel->is_kernel = true;
    return list;
}

struct binary *find_binary(struct binary **list, const char *name)
{
    struct binary *binary = *list;
    while (binary && !is_called(binary, name))
        binary = binary->next;
    if (!binary)
        binary = add_library(list, name);
    if (!binary)
        binary = add_from_folders(list, getenv("PATH"), name);
    return binary ? binary : add_binary(list, name);
}
