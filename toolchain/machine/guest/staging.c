/* Decides where each of the host's files goes in the guest. Programs and libraries keep their own
 * paths, so that $ORIGIN works and the paths in a recording mean something on the host. */
#include "machine/guest/staging.h"

#include "../../../kernel/host/protocol.h"
#include "base/file.h"
#include "base/text.h"
#include "machine/guest/libraries.h"
#include "machine/guest/paths.h"
#include "symbols/cache.h"

#include <dirent.h>
#include <sys/stat.h>

/* glibc opens it by itself, to end a thread or to walk a stack. */
#define UNWINDER "libgcc_s.so.1"

enum {
    FOLDER_DEPTH_LIMIT = 32,
    ALL_PERMISSIONS = 07777,
    OPEN_TO_ALL = 0777,
};

void add_to_set(struct sonde_interner *set, const char *text)
{
    sonde_intern(set, text, strlen(text));
}

static bool stage_library(struct staging *staging, const char *name, const struct sonde_elf *user,
                          const char *user_path, struct sonde_error *error)
{
    if (sonde_interner_find(&staging->libraries, name, strlen(name)) != UINT32_MAX)
        return true;
    /* A library that was linked by its path is opened by that path. */
    bool has_path = strchr(name, '/');
    const char *source = has_path ? name
                                  : find_library(&staging->arena, staging->board, name, user,
                                                 path_real_folder(&staging->arena, user_path));
    if (!source)
        return sonde_fail(error, "%s needs %s, which was not found; name its folder in %s",
                          user_path, name, "LD_LIBRARY_PATH");
    add_to_set(&staging->libraries, name);
    if (has_path) {
        while (strncmp(name, "./", 2) == 0)
            name += 2;
        const char *target = name[0] == '/' ? name : path_join(&staging->arena, JOB_FOLDER, name);
        return staging_copy_file(staging, source, target, ALL_MAY_RUN, error);
    }
    const char *folder = path_folder(&staging->arena, source);
    const char *standard = standard_library_folder(&staging->arena, staging->board, folder);
    folder = standard ? standard : path_in_guest(folder);
    if (!standard)
        add_to_set(&staging->library_folders, folder);
    return staging_copy_file(staging, source, path_join(&staging->arena, folder, name), ALL_MAY_RUN,
                             error);
}

static bool stage_loader(struct staging *staging, const char *loader, const char *user_path,
                         struct sonde_error *error)
{
    const char *source = find_loader(&staging->arena, staging->board, loader);
    if (!source)
        return sonde_fail(error, "%s needs the loader %s, which was not found", user_path, loader);
    /* A loader is also a library, and musl's is the whole C library. */
    add_to_set(&staging->libraries, sonde_base_name(loader));
    if (strstr(loader, "ld-musl"))
        add_to_set(&staging->libraries, "libc.so");
    return staging_copy_file(staging, source, loader, ALL_MAY_RUN, error);
}

static bool stage_dependencies(struct staging *staging, const struct sonde_elf *elf,
                               const char *path, struct sonde_error *error)
{
    const char *loader = sonde_elf_interpreter(elf), *name;
    if (loader && !stage_loader(staging, loader, path, error))
        return false;
    for (size_t i = 0; (name = sonde_elf_dynamic_string(elf, SONDE_DYNAMIC_NEEDED, i)); i++)
        if (!stage_library(staging, name, elf, path, error))
            return false;
    if (loader && !strstr(loader, "ld-musl"))
        stage_library(staging, UNWINDER, elf, path, NULL);
    return true;
}

bool staging_copy_file(struct staging *staging, const char *source, const char *target,
                       unsigned permissions, struct sonde_error *error)
{
    struct sonde_file file;
    struct stat status;
    struct sonde_elf elf;
    if (archive_has(&staging->archive, target))
        return true;
    if (!sonde_file_map(&file, source, error))
        return false;
    bool is_data = permissions == ALL_MAY_READ;
    if (stat(source, &status) == 0)
        permissions |= status.st_mode & ALL_PERMISSIONS;
    bool staged =
        archive_add_file(&staging->archive, target, permissions, file.bytes, file.size, error);
    if (staged && sonde_elf_parse(&elf, file.bytes, file.size, NULL)) {
        if (strcmp(sonde_elf_cpu_name(&elf), staging->board->name) == 0) {
            add_to_set(&staging->binaries, source);
            /* A file that is only data may never be loaded, so it may lack its libraries. */
            staged = stage_dependencies(staging, &elf, source, error) || is_data;
        }
        sonde_elf_close(&elf);
    }
    sonde_file_unmap(&file);
    return staged;
}

static bool copy_tree(struct staging *staging, const char *source, const char *target, int depth,
                      struct sonde_error *error)
{
    struct stat status;
    struct dirent **entries;
    if (stat(source, &status) != 0)
        return sonde_fail_errno(error, "cannot add %s", source);
    if (!S_ISDIR(status.st_mode))
        return staging_copy_file(staging, source, target, ALL_MAY_READ, error);
    if (depth > FOLDER_DEPTH_LIMIT)
        return sonde_fail(error, "folders nest more than %d deep at %s", FOLDER_DEPTH_LIMIT,
                          source);
    int count = scandir(source, &entries, NULL, path_entry_order);
    if (count < 0)
        return sonde_fail_errno(error, "cannot add %s", source);
    bool staged = archive_add_folder(&staging->archive, target, OPEN_TO_ALL, error);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (staged && strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            staged = copy_tree(staging, path_join(&staging->arena, source, name),
                               path_join(&staging->arena, target, name), depth + 1, error);
        free(entries[i]);
    }
    free(entries);
    return staged;
}

bool staging_copy_tree(struct staging *staging, const char *source, const char *target,
                       struct sonde_error *error)
{
    return copy_tree(staging, source, target, 0, error);
}

/* For root's probes. It has the kernel's build ID, so it must not be kept as a binary. */
static bool stage_kernel_symbols(struct staging *staging, const char *image,
                                 struct sonde_error *error)
{
    struct sonde_file file;
    if (!sonde_file_map(&file, path_join(&staging->arena, image, "kernel.symbols"), NULL))
        return true;
    bool staged = archive_add_file(&staging->archive, "/boot/kernel.symbols", S_IRUSR, file.bytes,
                                   file.size, error);
    sonde_file_unmap(&file);
    return staged;
}

bool staging_open(struct staging *staging, const struct board *board, const char *sonde,
                  struct sonde_error *error)
{
    *staging = (struct staging){.board = board, .archive.file = -1};
    const char *image = path_keep(&staging->arena, board_find_image(board, sonde, error));
    if (!image)
        return false;
    staging->kernel = path_join(&staging->arena, image, "kernel.elf");
    add_to_set(&staging->binaries, staging->kernel);
    return archive_open(&staging->archive, error) && stage_kernel_symbols(staging, image, error) &&
           archive_add_folder(&staging->archive, JOB_FOLDER, OPEN_TO_ALL, error) &&
           archive_add_folder(&staging->archive, "/tmp", OPEN_TO_ALL, error) &&
           archive_add_folder(&staging->archive, GUEST_PROGRAMS, ALL_MAY_RUN, error) &&
           staging_copy_tree(staging, path_join(&staging->arena, image, "bin"), GUEST_PROGRAMS,
                             error);
}

void staging_job_line(struct staging *staging, char kind, const char *text)
{
    sonde_buffer_append(&staging->job, &kind, 1);
    sonde_buffer_append(&staging->job, text, strlen(text) + 1);
}

static void set_search_path(struct staging *staging, const char *variable,
                            const struct sonde_interner *folders)
{
    const char *line = variable;
    for (size_t i = 0; i < folders->count; i++)
        line = path_keep(&staging->arena,
                         sonde_format("%s%c%s", line, i ? ':' : '=', folders->items[i].text));
    if (folders->count)
        staging_job_line(staging, JOB_VARIABLE, line);
}

static bool list_lent_folders(struct staging *staging, struct sonde_error *error)
{
    struct sonde_buffer list = {0};
    for (size_t i = 0; i < staging->lent_folders.count; i++)
        sonde_buffer_append(&list, staging->lent_folders.items[i].text,
                            staging->lent_folders.items[i].size + 1);
    bool listed = list.count == 0 || archive_add_file(&staging->archive, JOB_LENT_PATH,
                                                      ALL_MAY_READ, list.items, list.count, error);
    sonde_buffer_free(&list);
    return listed;
}

bool staging_finish(struct staging *staging, struct sonde_error *error)
{
    add_to_set(&staging->program_folders, GUEST_PROGRAMS);
    set_search_path(staging, "PATH", &staging->program_folders);
    set_search_path(staging, "LD_LIBRARY_PATH", &staging->library_folders);
    staging_job_line(staging, JOB_VARIABLE, "HOME=" JOB_FOLDER);
    return archive_add_file(&staging->archive, JOB_PATH, ALL_MAY_READ, staging->job.items,
                            staging->job.count, error) &&
           list_lent_folders(staging, error) && archive_finish(&staging->archive, error);
}

bool staging_keep_binaries(const struct staging *staging, struct sonde_error *error)
{
    for (size_t i = 0; i < staging->binaries.count; i++)
        if (!sonde_cache_store(staging->binaries.items[i].text, error))
            return false;
    return true;
}

void staging_close(struct staging *staging)
{
    archive_close(&staging->archive);
    sonde_buffer_free(&staging->job);
    sonde_interner_free(&staging->program_folders);
    sonde_interner_free(&staging->library_folders);
    sonde_interner_free(&staging->libraries);
    sonde_interner_free(&staging->binaries);
    sonde_interner_free(&staging->lent_folders);
    sonde_arena_free(&staging->arena);
}
