/* Chooses the folders that the guest may read, and answers its questions about them. */
#include "machine/guest/lending.h"

#include "base/file.h"
#include "base/text.h"
#include "machine/guest/libraries.h"
#include "machine/guest/paths.h"
#include "machine/system.h"
#include "symbols/cache.h"

#include <ctype.h>
#include <dirent.h>
#include <sys/stat.h>

enum {
    LENT_PERMISSIONS = 0555
};

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool lend(struct staging *staging, const char *folder, struct sonde_error *error)
{
    add_to_set(&staging->lent_folders, folder);
    return archive_add_folder(&staging->archive, folder, ALL_MAY_RUN, error);
}

bool lending_add(struct staging *staging, const char *folder, struct sonde_error *error)
{
    const char *real = path_keep(&staging->arena, realpath(folder, NULL));
    if (!real)
        return sonde_fail_errno(error, "cannot lend %s", folder);
    if (!is_folder(real))
        return sonde_fail(error, "cannot lend %s: it is no folder; --add brings a file", folder);
    const char *path = folder[0] == '/' ? path_tidy(&staging->arena, folder) : real;
    if (strcmp(path, "/") == 0 || strcmp(path, "/tmp") == 0 || path_is_within(path, JOB_FOLDER) ||
        path_is_the_kernels(path))
        return sonde_fail(error, "cannot lend %s: the guest needs its own", path);
    return lend(staging, path, error);
}

/* Python's are python3 and python3.11, and Perl's perl, perl5 and perl-base. */
static bool lend_namesakes(struct staging *staging, const char *parent, const char *stem,
                           struct sonde_error *error)
{
    struct dirent **entries;
    int count = scandir(parent, &entries, NULL, path_entry_order);
    bool lent = true;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (lent && sonde_starts_with(name, stem) && !isalpha((uint8_t)name[strlen(stem)])) {
            const char *path = path_join(&staging->arena, parent, name);
            lent = !is_folder(path) || lend(staging, path, error);
        }
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
    return lent;
}

/* PREFIX/bin/NAME keeps its files in these folders of PREFIX. %s stands for the board's triplet. */
static bool lend_beside(struct staging *staging, const char *program, struct sonde_error *error)
{
    static const char *const homes[] = {"lib",       "lib/%s",       "lib64",       "share",
                                        "local/lib", "local/lib/%s", "local/lib64", "local/share"};
    struct sonde_arena *arena = &staging->arena;
    const char *folder = path_real_folder(arena, program), *prefix = path_folder(arena, folder);
    const char *name = sonde_base_name(program);
    const char *stem = sonde_arena_copy(arena, name, strcspn(name, "0123456789.-"));
    if (!*stem || strcmp(sonde_base_name(folder), "bin") != 0)
        return true;
    for (size_t i = 0; i < SONDE_COUNT(homes); i++) {
        const char *home = path_keep(arena, sonde_format(homes[i], staging->board->triplet));
        if (!lend_namesakes(staging, path_join(arena, prefix, home), stem, error))
            return false;
    }
    /* This file is what makes a folder a virtual environment of Python. */
    const char *marker = path_join(arena, prefix, "pyvenv.cfg");
    staging_copy_file(staging, marker, marker, ALL_MAY_READ, NULL);
    return true;
}

bool lending_add_own_folders(struct staging *staging, const char *program,
                             struct sonde_error *error)
{
    size_t count = staging->lent_folders.count;
    const char *real = path_keep(&staging->arena, realpath(program, NULL));
    if (!lend_beside(staging, program, error) || (real && !lend_beside(staging, real, error)))
        return false;
    if (staging->lent_folders.count == count)
        return true;
    /* Modules need libraries that the program itself does not name. */
    const char *libraries = find_system_libraries(&staging->arena, staging->board);
    return !libraries || lend(staging, libraries, error);
}

static bool is_lent(const struct sonde_interner *folders, const char *path)
{
    size_t length = strlen(path);
    if (strstr(path, "/../") || (length >= 3 && strcmp(path + length - 3, "/..") == 0))
        return false;
    for (size_t i = 0; i < folders->count; i++)
        if (path_is_within(path, folders->items[i].text))
            return true;
    return false;
}

/* Links are followed, so the guest sees only files and folders. */
static bool describe(const char *path, struct link_entry *entry)
{
    struct stat status;
    const char *name = sonde_base_name(path);
    if (stat(path, &status) != 0 || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) ||
        strlen(name) >= sizeof entry->name || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return false;
    *entry = (struct link_entry){
        .size = status.st_size,
        .modified = status.st_mtime,
        .mode = (S_ISDIR(status.st_mode) ? GUEST_KIND_FOLDER : GUEST_KIND_FILE) |
                (status.st_mode & LENT_PERMISSIONS),
    };
    memcpy(entry->name, name, strlen(name));
    return true;
}

static void add_entry(struct link_reply *reply, const struct link_entry *entry)
{
    memcpy(reply->bytes + reply->size, entry, sizeof *entry);
    reply->size += sizeof *entry;
}

static void list_folder(const struct link_request *request, struct link_reply *reply)
{
    struct dirent **names;
    struct link_entry entry;
    uint64_t seen = 0;
    int count = scandir(request->path, &names, NULL, path_entry_order);
    for (int i = 0; i < count; i++) {
        char *path = sonde_format("%s/%s", request->path, names[i]->d_name);
        if (reply->size + sizeof entry <= sizeof reply->bytes && describe(path, &entry) &&
            seen++ >= request->offset)
            add_entry(reply, &entry);
        free(path);
        free(names[i]);
    }
    if (count >= 0)
        free(names);
}

static void read_content(const struct link_request *request, struct link_reply *reply)
{
    uint64_t size;
    int file = sonde_open_regular(request->path, &size, NULL);
    if (file >= 0 && sonde_read_at(file, request->offset, reply->bytes, request->size))
        reply->size = request->size;
    host_close(&file);
    if (request->offset == 0)
        sonde_cache_store(request->path, NULL);
}

void lending_answer(const struct sonde_interner *folders, const struct link_request *request,
                    struct link_reply *reply)
{
    struct link_entry entry;
    reply->size = 0;
    if (!memchr(request->path, '\0', sizeof request->path) || !is_lent(folders, request->path))
        return;
    if (request->question == LINK_ASK_ENTRY && describe(request->path, &entry))
        add_entry(reply, &entry);
    else if (request->question == LINK_ASK_ENTRIES)
        list_folder(request, reply);
    else if (request->question == LINK_ASK_CONTENT)
        read_content(request, reply);
}
