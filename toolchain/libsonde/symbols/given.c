/* Expands --elf arguments into files. */
#include "symbols/given.h"

#include "base/map.h"
#include "base/text.h"
#include "symbols/elf.h"

#include <dirent.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

struct expansion {
    struct sonde_given_files *files;
    struct sonde_interner seen; /* device, inode and address */
};

static void add_file(struct expansion *expansion, struct sonde_given_file file,
                     const struct stat *status)
{
    const uint64_t key[] = {status->st_dev, status->st_ino, file.has_address, file.address};
    size_t known = expansion->seen.count;
    if (sonde_intern(&expansion->seen, key, sizeof key) < known)
        return;
    file.path = sonde_format("%s", file.path);
    SONDE_APPEND(*expansion->files, file);
}

bool sonde_is_perf_map(const char *path, int64_t *pid)
{
    const char *name = sonde_base_name(path);
    char *end;
    if (fnmatch("perf-[0-9]*.map", name, 0) != 0)
        return false;
    *pid = strtoll(name + strlen("perf-"), &end, 10);
    return strcmp(end, ".map") == 0;
}

bool sonde_is_compressed_module(const char *path)
{
    const char *ending = strstr(sonde_base_name(path), ".ko.");
    return ending && (strcmp(ending, ".ko.xz") == 0 || strcmp(ending, ".ko.gz") == 0 ||
                      strcmp(ending, ".ko.zst") == 0);
}

/* A build's folder is full of object files, of which only modules ever run. */
static bool can_run(const char *path)
{
    enum {
        TYPE_OFFSET = 16
    };
    uint8_t header[TYPE_OFFSET + 1];
    uint64_t size;
    int64_t pid;
    if (sonde_is_perf_map(path, &pid) || sonde_is_compressed_module(path))
        return true;
    int file = sonde_open_regular(path, &size, NULL);
    if (file < 0)
        return false;
    bool is_elf = sonde_read_at(file, 0, header, sizeof header) && sonde_is_elf(header, size);
    close(file);
    if (is_elf && header[TYPE_OFFSET] == SONDE_ELF_RELOCATABLE)
        return fnmatch("*.o", path, 0) != 0 && fnmatch("*.obj", path, 0) != 0;
    return is_elf && header[TYPE_OFFSET] != SONDE_ELF_CORE;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

/* How many files can run there; -1 if it cannot be read. Links to folders are not followed, as
 * they may lead in a circle. */
static long add_folder(struct expansion *expansion, const char *folder)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_visible, alphasort);
    if (count < 0)
        return -1;
    const char *separator = folder[strlen(folder) - 1] == '/' ? "" : "/";
    long found = 0;
    for (int i = 0; i < count; i++) {
        char *path = sonde_format("%s%s%s", folder, separator, entries[i]->d_name);
        struct stat status;
        if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
            long below = add_folder(expansion, path);
            found += SONDE_MAX(below, 0);
        } else if (stat(path, &status) == 0 && can_run(path)) {
            add_file(expansion, (struct sonde_given_file){path, .is_from_folder = true}, &status);
            found++;
        }
        free(path);
        free(entries[i]);
    }
    free((void *)entries);
    return found;
}

/* Cuts @ADDRESS off the path, unless a file has that very name. */
static bool find_file(struct sonde_given_file *file, struct stat *status, struct sonde_error *error)
{
    char *at = strrchr(file->path, '@');
    if (stat(file->path, status) == 0)
        return true;
    if (!at || strchr(at, '/'))
        return sonde_fail_errno(error, "cannot open %s", file->path);
    *at++ = '\0';
    if (stat(file->path, status) != 0)
        return sonde_fail_errno(error, "cannot open %s", file->path);
    if (!sonde_parse_number(at, &file->address))
        return sonde_fail(error, "%s@%s: what follows @ must be an address, such as 0x80200000",
                          file->path, at);
    file->has_address = true;
    return !S_ISDIR(status->st_mode) ||
           sonde_fail(error, "%s is a folder, so it cannot have an address", file->path);
}

static bool add_found(struct expansion *expansion, struct sonde_given_file file,
                      const struct stat *status, struct sonde_error *error)
{
    if (!S_ISDIR(status->st_mode)) {
        add_file(expansion, file, status);
        return true;
    }
    long found = add_folder(expansion, file.path);
    if (found < 0)
        return sonde_fail_errno(error, "cannot read the folder %s", file.path);
    return found > 0 ||
           sonde_fail(error, "the folder %s holds no program, library or module", file.path);
}

bool sonde_expand_given(const char *const *arguments, size_t count, struct sonde_given_files *files,
                        struct sonde_error *error)
{
    struct expansion expansion = {.files = files};
    bool is_well = true;
    for (size_t i = 0; i < count && is_well; i++) {
        struct sonde_given_file file = {.path = sonde_format("%s", arguments[i])};
        struct stat status;
        is_well = find_file(&file, &status, error) && add_found(&expansion, file, &status, error);
        free(file.path);
    }
    sonde_interner_free(&expansion.seen);
    return is_well;
}

void sonde_given_files_free(struct sonde_given_files *files)
{
    for (size_t i = 0; i < files->count; i++)
        free(files->items[i].path);
    free(files->items);
    *files = (struct sonde_given_files){0};
}
