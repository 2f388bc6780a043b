/* execve(): arguments, scripts, the new stack, and the point of no return. */
#include "process/exec.h"
#include "memory/memory.h"
#include "profiling/environment.h"
#include "profiling/hooks.h"
#include "syscall/syscall.h"

#include <linux/auxvec.h>
#include <linux/elf.h>

#define STRINGS_ORDER 6
#define STRINGS_SIZE (PAGE_SIZE << STRINGS_ORDER) /* for arguments and environment together */
#define MAX_SCRIPT_LINE 256
#define RANDOM_BYTES 16
#define STACK_ALIGNMENT 16

struct execution {
    const char *path;
    struct file *file;
    struct image image;
    struct credentials credentials;
    uintptr_t stack, bulletin;

    char *strings; /* the arguments, the environment, and the path */
    size_t size, arguments_size;
    size_t argument_count, variable_count;
};

int open_executable(const char *path, struct file **opened)
{
    struct location found;
    int error = path_lookup(AT_FDCWD, path, LOOKUP_FOLLOW, &found);
    if (error)
        return error;
    if (!S_ISREG(found.inode->mode) || inode_permits(found.inode, MAY_EXECUTE))
        return -EACCES;
    return file_open_location(&found, O_RDONLY, opened);
}

/* Kernel strings are short, and room is kept for them. */
static void add_string(struct execution *execution, const char *text)
{
    size_t size = strlen(text) + 1;
    memcpy(execution->strings + execution->size, text, size);
    execution->size += size;
}

static void add_argument(struct execution *execution, const char *text)
{
    add_string(execution, text);
    execution->argument_count++;
}

static int add_user_strings(struct execution *execution, uintptr_t array, size_t skip,
                            size_t *count)
{
    for (uintptr_t string; array; array += sizeof string) {
        if (copy_from_user(&string, array, sizeof string))
            return -EFAULT;
        if (!string)
            break;
        if (skip) {
            skip--;
            continue;
        }
        size_t room = STRINGS_SIZE - 2 * PATH_MAX;
        long length = copy_string_from_user(execution->strings + execution->size, string,
                                            room - MIN(room, execution->size));
        if (length < 0)
            return length == -EFAULT ? -EFAULT : -E2BIG;
        execution->size += length + 1;
        ++*count;
    }
    return 0;
}

static bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

static char *skip_blanks(char *text)
{
    while (is_blank(*text))
        text++;
    return text;
}

/* "#!INTERPRETER [ARGUMENT]" runs that interpreter, with the script's path as an argument. */
static int follow_script(struct execution *execution)
{
    char line[MAX_SCRIPT_LINE];
    line[inode_read(execution->file->inode, 0, line, sizeof line - 1)] = '\0';
    if (line[0] != '#' || line[1] != '!')
        return 0;
    char *end = line + length_until(line, '\n');
    while (is_blank(end[-1]))
        end--;
    *end = '\0';
    char *interpreter = skip_blanks(line + 2), *argument = interpreter;
    while (*argument && !is_blank(*argument))
        argument++;
    if (*argument)
        *argument++ = '\0';

    add_argument(execution, interpreter);
    if (*argument)
        add_argument(execution, skip_blanks(argument));
    add_argument(execution, execution->path);
    file_release(execution->file);
    execution->file = NULL;
    return *interpreter ? open_executable(interpreter, &execution->file) : -ENOEXEC;
}

static int gather_strings(struct execution *execution, uintptr_t arguments, uintptr_t environment)
{
    bool is_script = execution->argument_count > 0;
    int error = add_user_strings(execution, arguments, is_script, &execution->argument_count);
    if (error)
        return error;
    if (execution->argument_count == 0)
        add_argument(execution, execution->path);
    execution->arguments_size = execution->size;
    error = add_user_strings(execution, environment, 0, &execution->variable_count);
    add_string(execution, execution->path);
    return error;
}

static void choose_credentials(struct execution *execution)
{
    const struct inode *inode = execution->file->inode;
    struct credentials *credentials = &execution->credentials;
    *credentials = current_process()->credentials;
    if (inode->mode & S_ISUID)
        credentials->user.effective = inode->uid;
    if (inode->mode & S_ISGID)
        credentials->group.effective = inode->gid;
    credentials->user.saved = credentials->user.effective;
    credentials->group.saved = credentials->group.effective;
}

static int put_word(const struct execution *execution, uintptr_t *at, uintptr_t word)
{
    *at += sizeof word;
    return copy_to_space(execution->image.space, *at - sizeof word, &word, sizeof word);
}

/* Writes the addresses of `count` strings from *offset on, and a null. */
static int put_pointers(const struct execution *execution, uintptr_t *at, size_t *offset,
                        size_t count)
{
    for (; count; count--) {
        if (put_word(execution, at, execution->image.space->arguments_start + *offset))
            return -ENOMEM;
        *offset += strlen(execution->strings + *offset) + 1;
    }
    return put_word(execution, at, 0);
}

/* From the top: strings, random bytes, a bulletin, the auxiliary vector, envp, argv and argc. */
static int build_stack(struct execution *execution)
{
    const struct image *image = &execution->image;
    const struct identity *user = &execution->credentials.user;
    const struct identity *group = &execution->credentials.group;
    uintptr_t strings = USER_END - execution->size, random = strings - RANDOM_BYTES;
    execution->bulletin = ALIGN_DOWN(random - sizeof(struct sonde_bulletin), STACK_ALIGNMENT);
    image->space->arguments_start = strings;
    image->space->arguments_end = strings + execution->arguments_size;

    const uintptr_t auxiliary[][2] = {
        {AT_PHDR, image->headers},
        {AT_PHENT, sizeof(Elf64_Phdr)},
        {AT_PHNUM, image->header_count},
        {AT_BASE, image->loader_base},
        {AT_ENTRY, image->entry},
        {AT_PAGESZ, PAGE_SIZE},
        {AT_HWCAP, MACHINE_CAPABILITIES},
        {AT_CLKTCK, CLOCK_TICKS_PER_SECOND},
        {AT_UID, user->real},
        {AT_EUID, user->effective},
        {AT_GID, group->real},
        {AT_EGID, group->effective},
        {AT_SECURE, user->real != user->effective || group->real != group->effective},
        {AT_RANDOM, random},
        {AT_EXECFN, USER_END - strlen(execution->path) - 1},
        {SONDE_AT_BULLETIN, execution->bulletin},
        {AT_NULL, 0},
    };
    char bytes[RANDOM_BYTES];
    random_fill(bytes, sizeof bytes);
    size_t words = 1 + execution->argument_count + 1 + execution->variable_count + 1, offset = 0;
    uintptr_t at =
        ALIGN_DOWN(execution->bulletin - sizeof auxiliary - words * sizeof at, STACK_ALIGNMENT);
    execution->stack = at;

    bool failed = copy_to_space(image->space, strings, execution->strings, execution->size) ||
                  copy_to_space(image->space, random, bytes, sizeof bytes) ||
                  put_word(execution, &at, execution->argument_count) ||
                  put_pointers(execution, &at, &offset, execution->argument_count) ||
                  put_pointers(execution, &at, &offset, execution->variable_count) ||
                  copy_to_space(image->space, at, auxiliary, sizeof auxiliary);
    return failed ? -ENOMEM : 0;
}

static int build_image(struct execution *execution)
{
    static const struct mapping stack = {
        .start = USER_END - USER_STACK_SIZE,
        .end = USER_END,
        .protection = PROT_READ | PROT_WRITE,
        .path = "[stack]",
    };
    struct image *image = &execution->image;
    image->space = space_create();
    if (!image->space)
        return -ENOMEM;
    choose_credentials(execution);
    int error = space_map(image->space, &stack)
                    ?: elf_load(execution->file, image) ?: build_stack(execution);
    if (error)
        space_release(image->space);
    return error;
}

const char *last_name(const char *path)
{
    const char *name = path;
    for (; *path; path++) {
        if (*path == '/')
            name = path + 1;
    }
    return name;
}

static void commit(const struct execution *execution)
{
    struct process *process = current_process();
    descriptors_close_on_exec();
    signals_reset_handlers(process);
    current_thread()->signal_stack = (stack_t){0};
    current_thread()->clear_tid_address = 0;
    process_set_space(execution->image.space);

    if (process->executable)
        file_release(process->executable);
    process->executable = file_share(execution->file);
    process->path = execution->file->path;
    format(process->name, sizeof process->name, "%s", last_name(execution->path));
    process->credentials = execution->credentials;
    profiling_process_exec(process, execution->file->inode->mode & (S_ISUID | S_ISGID),
                           execution->bulletin);
    FOR_EACH_MAPPING(mapping, process->space)
        profiling_mmap(process, mapping);
    arch_thread_exec(execution->image.start, execution->stack);
    record_if_asked(execution->strings + execution->arguments_size, execution->variable_count,
                    execution->stack);
}

int exec(const char *path, uintptr_t arguments, uintptr_t environment)
{
    struct execution execution = {.path = path, .strings = page_alloc(STRINGS_ORDER)};
    if (!execution.strings)
        return -ENOMEM;
    int error = open_executable(path, &execution.file)
                    ?: follow_script(&execution)
                    ?: gather_strings(&execution, arguments, environment)
                    ?: build_image(&execution);
    if (!error) {
        process_end_other_threads();
        commit(&execution);
    }
    page_free(execution.strings, STRINGS_ORDER);
    if (execution.file)
        file_release(execution.file);
    return error;
}

SYSCALL(execve, uintptr_t user_path, uintptr_t arguments, uintptr_t environment)
{
    /* Another thread's exec or exit came first. */
    if (current_thread()->must_exit)
        thread_exit(0);
    char path[PATH_MAX];
    long length = copy_string_from_user(path, user_path, sizeof path);
    return length < 0 ? length : exec(path, arguments, environment);
}
