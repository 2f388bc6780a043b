/* --probe: asks the kernel for a probe on each function that the user has named. */
#include "patterns.h"
#include "profile.h"
#include <err.h>
#include <errno.h>
#include <profiling.h>
#include <string.h>

static struct pattern *patterns, **patterns_end = &patterns;
static struct binary *binaries;

void add_probe(const char *text)
{
    *patterns_end = read_pattern("probe", text);
    patterns_end = &(*patterns_end)->next;
}

bool has_probes(void)
{
    return patterns;
}

void find_probes(const char *program, pid_t pid)
{
    if (patterns)
        binaries = list_binaries(program, pid);
    for (struct pattern *pattern = patterns; pattern; pattern = pattern->next)
        find_pattern(pattern, &binaries);
}

static const char *reason_for(int error)
{
    switch (error) {
    case EPERM:
        return "only a recording's owner may add probes, and only root to the kernel";
    case EDEADLK:
        return "it handles traps, NMIs or the profiler's own events, so a probe would call itself";
    case ENOEXEC:
        return "its first instruction is unknown, or cannot run at another address";
    case ENOSPC:
        return "there are too many probes, or names in this user's recordings";
    case ENOSYS:
        return "this kernel has no probes";
    default:
        return strerror(error);
    }
}

const char *request_probe(pid_t target, const struct binary *binary,
                          const struct function *function, const char *name, unsigned flags)
{
    const struct sonde_probe_request probe = {
        .size = sizeof probe,
        .flags = flags | (binary->is_kernel ? SONDE_PROBE_IN_KERNEL : 0),
        .place = binary->is_kernel ? function->address : function->offset,
        .name = (uintptr_t)name,
        .name_size = strcspn(name, "@"),
        .fd = binary->fd,
    };
    const char *refusal = why_never_called(function);
    if (refusal)
        return refusal;
    return profiling_probe(target, &probe) < 0 ? reason_for(errno) : NULL;
}

/* A longjmp lands behind the call of setjmp, where the kernel must learn which calls it ended. */
static void watch_long_jumps(pid_t target)
{
    static const char *const names[] = {"setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp"};
    for (struct binary *binary = binaries; binary; binary = binary->next) {
        for (size_t i = 0; !binary->is_kernel && i < sizeof names / sizeof *names; i++) {
            const struct function *found = next_match(
                &(struct pattern){.place = "", .name = names[i], .binary = binary}, NULL);
            if (found)
                request_probe(target, binary, found, "", SONDE_PROBE_RETURNS_TWICE);
        }
    }
}

/* Of the functions that a prefix stands for, those that are refused are named and left out. */
static bool probe_matches(pid_t target, const struct pattern *pattern)
{
    size_t accepted = 0;
    for (const struct function *function = NULL; (function = next_match(pattern, function));) {
        const char *name = name_of_match(pattern, function);
        const char *refusal = request_probe(target, pattern->binary, function, name,
                                            pattern->wants_returns ? SONDE_PROBE_RETURNS : 0);
        if (refusal)
            warnx("cannot probe %s: %s", name, refusal);
        if (refusal && !pattern->is_prefix)
            return false;
        accepted += !refusal;
    }
    return accepted > 0;
}

bool set_probes(pid_t target)
{
    bool awaits_user_returns = false;
    for (const struct pattern *pattern = patterns; pattern; pattern = pattern->next)
        awaits_user_returns |= pattern->wants_returns && !pattern->binary->is_kernel;
    if (awaits_user_returns)
        watch_long_jumps(target);
    for (const struct pattern *pattern = patterns; pattern; pattern = pattern->next)
        if (!probe_matches(target, pattern))
            return false;
    return true;
}
