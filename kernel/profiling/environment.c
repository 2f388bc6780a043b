/* SONDE_ENABLE, SONDE_CONFIG, SONDE_OUTPUT and SONDE_BUFFER_MB. */
#include "profiling/environment.h"

#include "process/exec.h"
#include "profiling/bulletins.h"
#include "profiling/hooks.h"
#include "syscall/syscall.h"

#define STANDARD_ERROR 2
#define MESSAGE_SIZE 512
#define MEGABYTE_SHIFT 20
#define PID_MARK "{pid}"

struct settings {
    const char *variables;
    size_t count;
    struct sonde_options options;
    struct sonde_selection selection;
    char path[SONDE_MAX_DUMP_PATH];
    bool is_path_whole;
    char complaint[MESSAGE_SIZE];
};

/* NULL if it is unset or empty. */
static const char *variable(const struct settings *settings, const char *name)
{
    const char *text = settings->variables;
    size_t size = strlen(name);
    for (size_t i = 0; i < settings->count; i++, text += strlen(text) + 1) {
        if (*text == *name && length_until(text, '=') == size && !memcmp(text, name, size))
            return text[size] && text[size + 1] ? text + size + 1 : NULL;
    }
    return NULL;
}

static PRINTF_LIKE(2) bool complain(struct settings *settings, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    format_list(settings->complaint, sizeof settings->complaint, pattern, arguments);
    va_end(arguments);
    return false;
}

static bool read_config(struct settings *settings)
{
    const char *text = variable(settings, "SONDE_CONFIG");
    struct sonde_part part;
    settings->selection.count = 0;
    return !text || sonde_read_selection(text, &settings->selection, &part) ||
           complain(settings, "SONDE_CONFIG: " SONDE_MISTAKE_FORMAT, SONDE_MISTAKE_ARGUMENTS(part));
}

static bool read_buffer_size(struct settings *settings)
{
    const unsigned most = SONDE_MAX_BUFFER_SIZE >> MEGABYTE_SHIFT;
    const char *text = variable(settings, "SONDE_BUFFER_MB");
    uint64_t megabytes;

    if (!text)
        return true;
    if (!parse_number(text, strlen(text), 10, most, &megabytes) || !megabytes)
        return complain(settings, "SONDE_BUFFER_MB: '%s' is not a number from 1 to %u", text, most);
    settings->options.buffer_size = megabytes << MEGABYTE_SHIFT;
    return true;
}

/* Appends the name, with the pid for each mark. */
static bool expand_output(struct settings *settings, const char *name)
{
    size_t size = strlen(settings->path), room = sizeof settings->path;
    for (const char *rest = name; *rest && size + 1 < room;) {
        if (*rest != '{') {
            size += format(settings->path + size, room - size, "%c", *rest++);
            continue;
        }
        size_t length = length_until(rest, '}');
        length += rest[length] == '}';
        if (length != strlen(PID_MARK) || memcmp(rest, PID_MARK, length) != 0)
            return complain(settings, "SONDE_OUTPUT: '%.*s' at column %d: only %s is replaced",
                            (int)length, rest, (int)(rest - name) + 1, PID_MARK);
        size += format(settings->path + size, room - size, "%d", current_process()->pid);
        rest += length;
    }
    return size + 1 < room || complain(settings, "SONDE_OUTPUT: the path is too long");
}

static bool can_write(const char *path)
{
    struct location found;
    if (path_lookup(AT_FDCWD, path, LOOKUP_FOLLOW | LOOKUP_MAY_CREATE, &found))
        return false;
    if (!found.inode)
        return !inode_permits(found.directory, MAY_WRITE);
    return S_ISREG(found.inode->mode) && !inode_permits(found.inode, MAY_WRITE);
}

/* Settled now, so that the program may change its directory, and a bad name costs no run. */
static bool read_output(struct settings *settings)
{
    const struct process *process = current_process();
    const char *name = variable(settings, "SONDE_OUTPUT");
    char buffer[PATH_MAX];
    const char *directory = name && *name == '/' ? "" : path_of(process->directory, "", buffer);

    if (!directory)
        return complain(settings, "the working directory has no path; set SONDE_OUTPUT");
    format(settings->path, sizeof settings->path, strlen(directory) > 1 ? "%s/" : "%s", directory);
    settings->is_path_whole = name;
    if (!name) {
        size_t size = strlen(settings->path);
        format(settings->path + size, sizeof settings->path - size, "%s", last_name(process->path));
    }
    return expand_output(settings, name ?: "_" PID_MARK) &&
           (can_write(settings->path) ||
            complain(settings, "SONDE_OUTPUT: cannot write %s", settings->path));
}

static bool start(struct settings *settings)
{
    struct sonde_recording *recording;
    int error = sonde_enable_process(&current_process()->profiling.core, &settings->options,
                                     settings->path, settings->is_path_whole, &recording);
    if (!error && settings->selection.count) {
        error = sonde_select_providers(recording, &settings->selection);
        if (error)
            sonde_close(recording);
    }
    if (error == -EINVAL)
        return complain(settings, "SONDE_ENABLE: this process has a recording already");
    if (error == -ENOMEM)
        return complain(settings, "SONDE_BUFFER_MB: no memory for it, or the user is at the cap");
    if (error)
        return complain(settings, "SONDE_ENABLE: there is no timer to sample with");
    bulletin_update(current_process());
    profiling_start_sampling();
    return true;
}

/* Files are written from a program's memory, so the message goes by way of its unused stack. */
static void tell_user(const char *complaint, uintptr_t stack)
{
    char line[2 * MESSAGE_SIZE];
    size_t size = format(line, sizeof line, "sonde: %s; %s is not recorded\n", complaint,
                         current_process()->name);
    if (!copy_to_user(stack - size, line, size))
        sys_write(STANDARD_ERROR, stack - size, size);
}

static __attribute__((noinline)) void obey(struct settings *settings, const char *value,
                                           uintptr_t stack)
{
    settings->options = (struct sonde_options){
        .size = sizeof settings->options,
        .event_mask = SONDE_MASK(SONDE_SAMPLE) | SONDE_MASK(SONDE_SIGNPOST),
        .mode = SONDE_RING,
    };
    bool is_on =
        !strcmp(value, "1") || complain(settings, "SONDE_ENABLE: '%s' is not 0 or 1", value);
    if (!is_on || !read_config(settings) || !read_buffer_size(settings) || !read_output(settings) ||
        !start(settings))
        tell_user(settings->complaint, stack);
}

void record_if_asked(const char *variables, size_t count, uintptr_t stack)
{
    struct process_profiling *state = &current_process()->profiling;
    struct settings settings;

    settings.variables = variables;
    settings.count = count;
    /* A set-id program must not write files where its caller says. */
    if (state->has_obeyed_environment || state->core.is_set_id)
        return;
    const char *value = variable(&settings, "SONDE_ENABLE");
    if (value && strcmp(value, "0") != 0) {
        state->has_obeyed_environment = true;
        obey(&settings, value, stack);
    }
}
