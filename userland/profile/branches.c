/* --branches FORMAT[:FUNCTION]: asks for a branch trace, and takes it from the mapped AUX area. */
#include "patterns.h"
#include "profile.h"
#include <err.h>
#include <profiling.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static const char *function_name;
static const uint8_t *area;

void set_branches(const char *value)
{
    static const char *const formats[] = {"bts", "pt", NULL};
    const char *colon = strchr(value, ':');
    char format[32];
    snprintf(format, sizeof format, "%.*s", (int)strcspn(value, ":"), value);
    function_name = colon ? colon + 1 : NULL;
    request.options.trace_kind = SONDE_TRACE_BTS + parse_choice("--branches", format, formats);
    request.options.event_mask |= SONDE_MASK(SONDE_AUX);
}

void set_aux_size(const char *value)
{
    request.options.aux_size =
        parse_size("--aux-size", value, SONDE_MIN_BUFFER_SIZE, SONDE_MAX_AUX_SIZE);
}

/* The kernel watches one address. Of a function and its copies or overloads, the rest are named. */
static const struct function *choose_function(const struct pattern *pattern)
{
    const struct function *first = next_match(pattern, NULL), *chosen = first;
    for (const struct function *other = first; other; other = next_match(pattern, other))
        if (strcmp(other->name, pattern->name) == 0)
            chosen = other;
    for (const struct function *other = first; other; other = next_match(pattern, other))
        if (other->address != chosen->address)
            warnx("only %s is traced, and not %s", chosen->name, other->name);
    return chosen;
}

static void trace_one_function(const char *program, pid_t pid)
{
    struct pattern *pattern = read_pattern("trace", function_name);
    struct binary *binaries = list_binaries(program, pid);
    struct stat status;

    if (pattern->is_prefix || pattern->wants_returns)
        fail_pattern(pattern, "name one function");
    find_pattern(pattern, &binaries);
    if (pattern->binary->is_kernel || fstat(pattern->binary->fd, &status) < 0)
        fail_pattern(pattern, "only a program's or a library's code can be traced");
    const struct function *function = choose_function(pattern);
    const char *refusal = why_never_called(function);
    if (refusal)
        fail_pattern(pattern, "%s", refusal);
    request.options.trace_inode = status.st_ino;
    request.options.trace_offset = function->offset;
}

void prepare_branches(const char *program, pid_t pid)
{
    struct sonde_options *options = &request.options;

    if (options->aux_size && !options->trace_kind)
        fail("--aux-size needs --branches");
    /* A probe's displaced instruction runs where no decoder can read it. */
    if (options->trace_kind && has_probes())
        fail("--branches cannot be combined with --probe");
    if (options->trace_kind && !options->aux_size)
        options->aux_size = SONDE_DEFAULT_BUFFER_SIZE;
    if (function_name)
        trace_one_function(program, pid);
}

/* If it cannot be mapped, reading the recording copies the trace out too. */
void map_branches(pid_t target)
{
    if (request.options.aux_size)
        area = profiling_map_aux(target);
}

static bool take_window(pid_t target, struct sonde_aux_window *window)
{
    if (profiling_take_aux(target, window) == 0)
        return true;
    warn("cannot read the branch trace");
    return false;
}

bool collect_branches(pid_t target, struct output *output)
{
    static struct sonde_aux_window window;

    if (!area)
        return true;
    if (!take_window(target, &window))
        return false;
    for (; window.first != window.end; window.first++) {
        size_t block = window.first % window.block_count;
        const struct sonde_chunk_header *chunk =
            (const void *)(area + block * SONDE_AUX_BLOCK_SIZE);
        if (!add_chunks(output, chunk, sizeof *chunk + chunk->length))
            return false;
    }
    /* This gives their room back at once. */
    return take_window(target, &window);
}
