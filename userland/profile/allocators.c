/* -t malloc,free for C libraries that report nothing themselves: probes on their allocators. */
#include "profile.h"
#include "symbols.h"
#include <err.h>
#include <profiling.h>
#include <string.h>

#define HEAP_EVENTS (SONDE_MASK(SONDE_MALLOC) | SONDE_MASK(SONDE_FREE))

static const struct {
    const char *name;
    enum sonde_allocator allocator;
} allocators[] = {
    {"malloc", SONDE_ALLOCATOR_MALLOC},
    {"valloc", SONDE_ALLOCATOR_MALLOC},
    {"pvalloc", SONDE_ALLOCATOR_MALLOC},
    {"calloc", SONDE_ALLOCATOR_CALLOC},
    {"realloc", SONDE_ALLOCATOR_REALLOC},
    {"memalign", SONDE_ALLOCATOR_MEMALIGN},
    {"aligned_alloc", SONDE_ALLOCATOR_MEMALIGN},
    {"posix_memalign", SONDE_ALLOCATOR_POSIX_MEMALIGN},
    {"free", SONDE_ALLOCATOR_FREE},
    {"_Znwm", SONDE_ALLOCATOR_NEW},
    {"_ZnwmSt11align_val_t", SONDE_ALLOCATOR_NEW},
    /* A static program's start, whose work a dynamic program's loader does unseen. */
    {"__register_frame_info", SONDE_ALLOCATOR_UNSEEN},
    {"_dl_non_dynamic_init", SONDE_ALLOCATOR_UNSEEN},
};

static struct binary *binaries;

static const struct function *find_function(const struct binary *binary, const char *name)
{
    for (size_t i = 0; i < binary->function_count; i++) {
        const struct function *function = &binary->functions[i];
        if (function->name[0] == name[0] && strcmp(function->name, name) == 0)
            return function;
    }
    return NULL;
}

/* The guest's own C library reports its allocations, and starts programs in another way. */
static bool needs_probes(const struct binary *binary)
{
    return !binary->is_kernel &&
           (needed_library(binary, 0) || find_function(binary, "__libc_start_main"));
}

static void refuse(const char *path, const char *reason)
{
    static const char format[] = "cannot see the allocations of %s: %s";
    if (request.names_heap_events)
        fail(format, path, reason);
    warnx(format, path, reason);
}

void find_allocators(const char *program, pid_t pid)
{
    if (!(request.options.event_mask & HEAP_EVENTS))
        return;
    add_binaries_in_use(&binaries, program, pid);
    bool is_visible = false;
    for (const struct binary *binary = binaries; binary; binary = binary->next)
        is_visible |= find_function(binary, "malloc") != NULL;
    if (binaries && binaries->is_stripped && !is_visible)
        refuse(binaries->path, "it is stripped, and links to no library that has malloc");
    else if (binaries && find_function(binaries, "runtime.mallocgc"))
        refuse(binaries->path, "Go has an allocator of its own");
    add_binaries_of_children(&binaries);
}

static void probe_allocators(pid_t target, const struct binary *binary)
{
    for (size_t i = 0; i < sizeof allocators / sizeof *allocators; i++) {
        const struct function *function = find_function(binary, allocators[i].name);
        if (!function)
            continue;
        unsigned flags = allocators[i].allocator << SONDE_PROBE_ALLOCATOR_SHIFT;
        const char *refusal = request.options.trace_kind
                                  ? "--branches leaves no room for probes"
                                  : request_probe(target, binary, function, "", flags);
        if (refusal) {
            refuse(binary->path, refusal);
            return;
        }
    }
}

void watch_allocators(pid_t target)
{
    for (const struct binary *binary = binaries; binary; binary = binary->next)
        if (needs_probes(binary))
            probe_allocators(target, binary);
}
