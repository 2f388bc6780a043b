/* Tells programs from other files, and finds what a command's name stands for. */
#include "machine/guest/programs.h"

#include "../../../kernel/host/protocol.h"
#include "base/file.h"
#include "base/program.h"
#include "base/text.h"
#include "machine/guest/lending.h"
#include "machine/guest/libraries.h"
#include "machine/guest/paths.h"

#include <sys/stat.h>
#include <unistd.h>

enum {
    SCRIPT_LINE_LIMIT = 256
};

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
    const char *word = *line;
    *line += length;
    while (length > 0 && strchr(" \t", word[length - 1]))
        length--;
    return length ? sonde_arena_copy(&staging->arena, word, length) : NULL;
}

/* Its ELF type does not tell a library from a position-independent program. */
static bool is_named_as_library(const char *path)
{
    const char *name = sonde_base_name(path), *extension = strrchr(name, '.');
    return strstr(name, ".so.") || (extension && strcmp(extension, ".so") == 0);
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
        bool is_library = is_named_as_library(path) || elf.entry == 0;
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
    const char *folder = path_in_guest(path_real_folder(&staging->arena, path));
    const char *target = path_join(&staging->arena, folder, sonde_base_name(path));
    add_to_set(&staging->program_folders, folder);
    bool is_staged = staging_copy_file(staging, path, target, ALL_MAY_RUN, error) &&
                     (!launch->cpu || lending_add_own_folders(staging, path, error));
    return is_staged ? target : NULL;
}

/* As with cp, a target that ends in a slash is the folder to put it in. */
static bool add_at(struct staging *staging, const char *source, const char *target,
                   struct sonde_error *error)
{
    struct sonde_arena *arena = &staging->arena;
    struct stat status;
    if (!*source || !*target)
        return sonde_fail(error, "cannot add %s:%s: SOURCE:TARGET needs both paths", source,
                          target);
    bool is_folder = stat(source, &status) == 0 && S_ISDIR(status.st_mode);
    if (!is_folder && target[strlen(target) - 1] == '/')
        target = path_join(arena, target, sonde_base_name(source));
    target = path_tidy(arena, target[0] == '/' ? target : path_join(arena, JOB_FOLDER, target));
    if (strcmp(target, "/") == 0 || path_is_the_kernels(target) ||
        path_is_within(target, JOB_PATH) || path_is_within(target, JOB_LENT_PATH))
        return sonde_fail(error, "cannot add %s as %s: the guest needs that for itself", source,
                          target);
    if (!is_folder && archive_has(&staging->archive, target))
        return sonde_fail(error, "cannot add %s: the guest has a %s already", source, target);
    return staging_copy_tree(staging, source, target, error);
}

bool staging_add(struct staging *staging, const char *path, struct sonde_error *error)
{
    /* A file whose own name has a colon is still just that file. */
    const char *colon = strrchr(path, ':');
    if (colon && access(path, F_OK) != 0) {
        const char *before_root = strstr(path, ":/");
        colon = before_root ? before_root : colon;
        return add_at(staging, sonde_arena_copy(&staging->arena, path, colon - path), colon + 1,
                      error);
    }

    struct launch launch;
    if (read_launch(staging, path, &launch, NULL) &&
        (launch.cpu || (launch.interpreter && access(path, X_OK) == 0)))
        return stage_program(staging, path, &launch, error);

    /* Like cp -r: "data/" arrives as data, and "." as its contents. */
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    const char *name = sonde_base_name(sonde_arena_copy(&staging->arena, path, length));
    if (strspn(name, ".") == strlen(name))
        return staging_copy_tree(staging, path, JOB_FOLDER, error);
    const char *target = path_join(&staging->arena, JOB_FOLDER, name);
    if (archive_has(&staging->archive, target))
        return sonde_fail(error, "cannot add %s: the guest has a %s already", path, target);
    if (is_binary_for(staging->board, path)) {
        add_to_set(&staging->libraries, name);
        add_to_set(&staging->library_folders, JOB_FOLDER);
    }
    return staging_copy_tree(staging, path, target, error);
}

/* A bare name is a program that was added, the host's, the guest's own, or a file here. */
static const char *find_command(struct staging *staging, const char *name, bool *is_staged)
{
    for (size_t i = 0; i < staging->program_folders.count; i++) {
        const char *added =
            path_join(&staging->arena, staging->program_folders.items[i].text, name);
        if ((*is_staged = archive_has(&staging->archive, added)))
            return added;
    }
    const char *on_host = path_keep(&staging->arena, sonde_find_program(name));
    const char *own = path_join(&staging->arena, GUEST_PROGRAMS, name);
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
    if (option && strcmp(sonde_base_name(path), "env") == 0) {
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
    /* The guest's own /bin/sh will do where the host's cannot run. */
    bool is_staged = sonde_starts_with(name, GUEST_PROGRAMS "/") &&
                     archive_has(&staging->archive, name) && !is_binary_for(staging->board, name);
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
