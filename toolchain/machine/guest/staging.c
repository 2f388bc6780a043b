/* Decides where each of the host's files goes in the guest. Programs and libraries keep their own
 * paths, so that $ORIGIN works and the paths in a recording mean something on the host. */
#include "machine/guest/staging.h"

#include "../../../kernel/host/protocol.h"
#include "base/file.h"
#include "base/program.h"
#include "machine/guest/libraries.h"
#include "symbols/cache.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#define GUEST_PROGRAMS "/bin"
#define SPARE_FOLDER "/usr/local/bin"
/* glibc opens it by itself, to end a thread or to walk a stack. */
#define UNWINDER "libgcc_s.so.1"

enum {
    FOLDER_DEPTH_LIMIT = 32,
    SCRIPT_LINE_LIMIT = 256,
    ALL_PERMISSIONS = 07777,
    READABLE = 0444,
    RUNNABLE = 0555,
    OPEN_TO_ALL = 0777,
};

static const char *keep(struct staging *staging, char *text)
{
    const char *copy = text ? sonde_arena_copy(&staging->arena, text, strlen(text)) : NULL;
    free(text);
    return copy;
}

static const char *join(struct staging *staging, const char *folder, const char *name)
{
    return keep(staging, sonde_format("%s/%s", strcmp(folder, "/") ? folder : "", name));
}

static const char *name_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const char *folder_of(struct staging *staging, const char *path)
{
    size_t length = name_of(path) - path;
    return length ? sonde_arena_copy(&staging->arena, path, SONDE_MAX(length - 1, 1)) : ".";
}

static const char *real_folder_of(struct staging *staging, const char *path)
{
    const char *folder = keep(staging, realpath(folder_of(staging, path), NULL));
    return folder ? folder : SPARE_FOLDER;
}

static void remember(struct sonde_interner *set, const char *text)
{
    sonde_intern(set, text, strlen(text));
}

/* A host folder's place in the guest: the same, unless the guest needs that for itself. */
static const char *guest_folder(const char *folder)
{
    static const char *const taken[] = {GUEST_PROGRAMS, "/dev", "/proc", "/sys"};
    for (size_t i = 0; i < SONDE_COUNT(taken); i++) {
        size_t length = strlen(taken[i]);
        if (strncmp(folder, taken[i], length) == 0 && (!folder[length] || folder[length] == '/'))
            return SPARE_FOLDER;
    }
    return strpbrk(folder, ":;") ? SPARE_FOLDER : folder;
}

static bool stage_file(struct staging *staging, const char *source, const char *target,
                       unsigned permissions, struct sonde_error *error);

static bool stage_library(struct staging *staging, const char *name, const struct sonde_elf *user,
                          const char *user_path, struct sonde_error *error)
{
    if (sonde_interner_find(&staging->libraries, name, strlen(name)) != UINT32_MAX)
        return true;
    /* A library that was linked by its path is opened by that path. */
    bool has_path = strchr(name, '/');
    const char *source = has_path ? name
                                  : find_library(&staging->arena, staging->board, name, user,
                                                 real_folder_of(staging, user_path));
    if (!source)
        return sonde_fail(error, "%s needs %s, which was not found; name its folder in %s",
                          user_path, name, "LD_LIBRARY_PATH");
    remember(&staging->libraries, name);
    if (has_path) {
        while (strncmp(name, "./", 2) == 0)
            name += 2;
        const char *target = name[0] == '/' ? name : join(staging, JOB_FOLDER, name);
        return stage_file(staging, source, target, RUNNABLE, error);
    }
    const char *folder = guest_folder(folder_of(staging, source));
    if (!is_standard_library_folder(staging->board, folder))
        remember(&staging->library_folders, folder);
    return stage_file(staging, source, join(staging, folder, name), RUNNABLE, error);
}

static bool stage_loader(struct staging *staging, const char *loader, const char *user_path,
                         struct sonde_error *error)
{
    const char *source = find_loader(&staging->arena, staging->board, loader);
    if (!source)
        return sonde_fail(error, "%s needs the loader %s, which was not found", user_path, loader);
    /* A loader is also a library, and musl's is the whole C library. */
    remember(&staging->libraries, name_of(loader));
    if (strstr(loader, "ld-musl"))
        remember(&staging->libraries, "libc.so");
    return stage_file(staging, source, loader, RUNNABLE, error);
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

static bool stage_file(struct staging *staging, const char *source, const char *target,
                       unsigned permissions, struct sonde_error *error)
{
    struct sonde_file file;
    struct stat status;
    struct sonde_elf elf;
    if (archive_has(&staging->archive, target))
        return true;
    if (!sonde_file_map(&file, source, error))
        return false;
    if (stat(source, &status) == 0)
        permissions |= status.st_mode & ALL_PERMISSIONS;
    bool staged =
        archive_add_file(&staging->archive, target, permissions, file.bytes, file.size, error);
    if (staged && sonde_elf_parse(&elf, file.bytes, file.size, NULL)) {
        if (strcmp(sonde_elf_cpu_name(&elf), staging->board->name) == 0) {
            remember(&staging->binaries, source);
            staged = stage_dependencies(staging, &elf, source, error);
        }
        sonde_elf_close(&elf);
    }
    sonde_file_unmap(&file);
    return staged;
}

static int by_bytes(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static bool stage_tree(struct staging *staging, const char *source, const char *target, int depth,
                       struct sonde_error *error)
{
    struct stat status;
    struct dirent **entries;
    if (stat(source, &status) != 0)
        return sonde_fail_errno(error, "cannot add %s", source);
    if (!S_ISDIR(status.st_mode))
        return stage_file(staging, source, target, READABLE, error);
    if (depth > FOLDER_DEPTH_LIMIT)
        return sonde_fail(error, "folders nest more than %d deep at %s", FOLDER_DEPTH_LIMIT,
                          source);
    int count = scandir(source, &entries, NULL, by_bytes);
    if (count < 0)
        return sonde_fail_errno(error, "cannot add %s", source);
    bool staged = archive_add_folder(&staging->archive, target, OPEN_TO_ALL, error);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (staged && strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            staged = stage_tree(staging, join(staging, source, name), join(staging, target, name),
                                depth + 1, error);
        free(entries[i]);
    }
    free(entries);
    return staged;
}

bool staging_open(struct staging *staging, const struct board *board, const char *sonde,
                  struct sonde_error *error)
{
    *staging = (struct staging){.board = board, .archive.file = -1};
    const char *image = staging->image = keep(staging, board_find_image(board, sonde, error));
    if (!image)
        return false;
    remember(&staging->binaries, join(staging, image, "kernel.elf"));
    return archive_open(&staging->archive, error) &&
           archive_add_folder(&staging->archive, JOB_FOLDER, OPEN_TO_ALL, error) &&
           archive_add_folder(&staging->archive, "/tmp", OPEN_TO_ALL, error) &&
           archive_add_folder(&staging->archive, GUEST_PROGRAMS, RUNNABLE, error) &&
           stage_tree(staging, join(staging, image, "bin"), GUEST_PROGRAMS, 0, error);
}

/* What a file's first bytes say of how to run it. */
struct launch {
    const char *cpu;         /* of an ELF program */
    const char *interpreter; /* of a script */
    const char *option;      /* for that interpreter */
};

static const char *next_word(struct staging *staging, const char **line, const char *ends)
{
    *line += strspn(*line, " \t");
    size_t length = strcspn(*line, ends);
    *line += length;
    return length ? sonde_arena_copy(&staging->arena, *line - length, length) : NULL;
}

static bool read_launch(struct staging *staging, const char *path, struct launch *launch,
                        struct sonde_error *error)
{
    struct sonde_file file;
    struct sonde_elf elf;
    *launch = (struct launch){0};
    if (!sonde_file_map(&file, path, error))
        return false;
    if (sonde_elf_parse(&elf, file.bytes, file.size, NULL)) {
        bool is_library = strstr(name_of(path), ".so") || elf.entry == 0;
        if (elf.type == SONDE_ELF_EXECUTABLE || (elf.type == SONDE_ELF_SHARED && !is_library))
            launch->cpu = sonde_elf_cpu_name(&elf);
        sonde_elf_close(&elf);
    } else if (file.size > 2 && memcmp(file.bytes, "#!", 2) == 0) {
        const char *line = sonde_arena_copy(&staging->arena, file.bytes + 2,
                                            SONDE_MIN(file.size - 2, SCRIPT_LINE_LIMIT));
        launch->interpreter = next_word(staging, &line, " \t\r\n");
        launch->option = next_word(staging, &line, "\r\n");
    }
    sonde_file_unmap(&file);
    return true;
}

/* Returns its path in the guest, or NULL. */
static const char *stage_program(struct staging *staging, const char *path,
                                 const struct launch *launch, struct sonde_error *error)
{
    if (launch->cpu && strcmp(launch->cpu, staging->board->name) != 0) {
        sonde_fail(error, "%s is a program for %s, but the guest is %s (see --arch)", path,
                   launch->cpu, staging->board->name);
        return NULL;
    }
    const char *folder = guest_folder(real_folder_of(staging, path));
    const char *target = join(staging, folder, name_of(path));
    remember(&staging->program_folders, folder);
    return stage_file(staging, path, target, RUNNABLE, error) ? target : NULL;
}

bool staging_add(struct staging *staging, const char *path, struct sonde_error *error)
{
    struct launch launch;
    if (read_launch(staging, path, &launch, NULL) &&
        (launch.cpu || (launch.interpreter && access(path, X_OK) == 0)))
        return stage_program(staging, path, &launch, error);

    /* Like cp -r: "data/" arrives as data, and "." as its contents. */
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    const char *name = name_of(sonde_arena_copy(&staging->arena, path, length));
    if (strspn(name, ".") == strlen(name))
        return stage_tree(staging, path, JOB_FOLDER, 0, error);
    const char *target = join(staging, JOB_FOLDER, name);
    if (archive_has(&staging->archive, target))
        return sonde_fail(error, "cannot add %s: the guest has a %s already", path, target);
    if (is_binary_for(staging->board, path)) {
        remember(&staging->libraries, name);
        remember(&staging->library_folders, JOB_FOLDER);
    }
    return stage_tree(staging, path, target, 0, error);
}

/* A bare name is a program that was added, the host's, the guest's own, or a file here. */
static const char *find_command(struct staging *staging, const char *name, bool *is_staged)
{
    for (size_t i = 0; i < staging->program_folders.count; i++) {
        const char *added = join(staging, staging->program_folders.items[i].text, name);
        if ((*is_staged = archive_has(&staging->archive, added)))
            return added;
    }
    const char *on_host = keep(staging, sonde_find_program(name));
    const char *own = join(staging, GUEST_PROGRAMS, name);
    if (on_host && is_binary_for(staging->board, on_host))
        return on_host;
    if ((*is_staged = archive_has(&staging->archive, own)))
        return own;
    return on_host ? on_host : name;
}

static bool add_interpreter(struct staging *staging, const struct launch *script,
                            struct sonde_error *error)
{
    const char *path = script->interpreter, *option = script->option;
    bool is_staged = path[0] == '/' && archive_has(&staging->archive, path);
    if (option && strcmp(name_of(path), "env") == 0) {
        path = find_command(staging, option, &is_staged);
        option = NULL;
    }
    struct launch launch;
    if (!is_staged && !(read_launch(staging, path, &launch, error) &&
                        (path = stage_program(staging, path, &launch, error))))
        return false;
    staging_job_line(staging, JOB_ARGUMENT, path);
    if (option)
        staging_job_line(staging, JOB_ARGUMENT, option);
    return true;
}

bool staging_add_command(struct staging *staging, const char *name, struct sonde_error *error)
{
    bool is_staged = false;
    const char *path = strchr(name, '/') ? name : find_command(staging, name, &is_staged);
    if (!is_staged) {
        struct launch launch;
        if (!read_launch(staging, path, &launch, error))
            return false;
        if (!launch.cpu && !launch.interpreter)
            return sonde_fail(error, "%s is not a program: neither an ELF executable nor a script",
                              path);
        if (launch.interpreter && !add_interpreter(staging, &launch, error))
            return sonde_fail_within(error, "the interpreter of %s", path);
        if (!(path = stage_program(staging, path, &launch, error)))
            return false;
    }
    staging_job_line(staging, JOB_ARGUMENT, path);
    return true;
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
        line = keep(staging, sonde_format("%s%c%s", line, i ? ':' : '=', folders->items[i].text));
    if (folders->count)
        staging_job_line(staging, JOB_VARIABLE, line);
}

bool staging_finish(struct staging *staging, struct sonde_error *error)
{
    remember(&staging->program_folders, GUEST_PROGRAMS);
    set_search_path(staging, "PATH", &staging->program_folders);
    set_search_path(staging, "LD_LIBRARY_PATH", &staging->library_folders);
    staging_job_line(staging, JOB_VARIABLE, "HOME=" JOB_FOLDER);
    return archive_add_file(&staging->archive, JOB_PATH, READABLE, staging->job.items,
                            staging->job.count, error) &&
           archive_finish(&staging->archive, error);
}

bool staging_keep_binaries(const struct staging *staging, struct sonde_error *error)
{
    for (size_t i = 0; i < staging->binaries.count; i++)
        if (access(staging->binaries.items[i].text, R_OK) != 0)
            return sonde_fail(error, "a binary has gone");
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
    sonde_arena_free(&staging->arena);
}
