/* Shares memory with the plugin, and has QEMU load it. */
#include "machine/tracer/tracer.h"

#include "machine/installation.h"
#include "machine/system.h"
#include "symbols/finder.h"

#include <sys/mman.h>
#include <unistd.h>

bool tracer_open(struct tracer *tracer, const char *const *elf_files, size_t count,
                 const char *target, struct sonde_error *error)
{
    int file = host_memory_file(error);
    if (file < 0)
        return false;
    struct trace *trace = MAP_FAILED;
    if (ftruncate(file, sizeof *trace) == 0)
        trace = mmap(NULL, sizeof *trace, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (trace == MAP_FAILED) {
        sonde_fail_errno(error, "cannot make the memory that QEMU counts in");
        close(file);
        return false;
    }
    tracer->trace = trace;
    tracer->file = file;
    tracer->finder = sonde_finder_new();
    trace->node_limit = tracer->stack_limit;
    trace->sample_shift = TRACE_FIRST_SAMPLE_SHIFT;
    trace->node_count = trace->function_count = trace->run_count = trace->bucket_count = 1;
    struct sonde_given_files files = {0};
    bool is_filled = sonde_expand_given(elf_files, count, &files, error) &&
                     tracer_fill_catalog(tracer, &files, target, error);
    sonde_given_files_free(&files);
    return is_filled;
}

/* The oldest version of the plugin interface that this QEMU accepts. */
static unsigned interface_of(const struct qemu_facts *qemu)
{
    unsigned version = qemu->major * 100 + qemu->minor;
    return version >= 1101 ? 7 : version >= 900 ? 2 : 1;
}

bool tracer_load(struct tracer *tracer, struct emulator *emulator, const struct qemu_facts *qemu,
                 const char *sonde, struct sonde_error *error)
{
    if (qemu->uses_kvm)
        return sonde_fail(error,
                          "with KVM or another accelerator the guest's instructions do not "
                          "pass through QEMU, so they cannot be counted. Run it with `-accel "
                          "tcg` instead, or sample it with `sonde attach`");
    if (qemu->is_multithreaded)
        return sonde_fail(error,
                          "a trace needs QEMU to run the CPUs in turn, and thread=multi runs "
                          "them at once. Take that option away: every CPU is still traced");
    char *prefix = installation_prefix(sonde, error);
    if (!prefix)
        return false;
    char *plugin = sonde_format("%s/lib/sonde/trace-%u.so", prefix, interface_of(qemu));
    bool is_there = access(plugin, R_OK) == 0 ||
                    sonde_fail_errno(error, "sonde's plugin for QEMU is missing: %s", plugin);
    /* QEMU reads two commas as one. */
    struct sonde_buffer escaped = {0};
    for (const char *at = plugin; *at; at++)
        sonde_buffer_append(&escaped, *at == ',' ? ",," : at, *at == ',' ? 2 : 1);
    emulator_option(emulator, "-plugin", "file=%s,fd=%d", sonde_buffer_text(&escaped),
                    emulator_lend(emulator, tracer->file));
    tracer->qemu_major = qemu->major;
    tracer->qemu_minor = qemu->minor;
    sonde_buffer_free(&escaped);
    free(plugin);
    free(prefix);
    return is_there;
}

bool tracer_is_loaded(const struct tracer *tracer, struct sonde_error *error)
{
    const struct trace *trace = tracer->trace;
    if (trace->is_installed)
        return true;
    if (trace->interface > TRACE_NEWEST_INTERFACE)
        return sonde_fail(error,
                          "QEMU %u.%u has version %d of the plugin interface, and this sonde knows "
                          "1 to %d. `sonde attach` needs no plugin",
                          tracer->qemu_major, tracer->qemu_minor, trace->interface,
                          TRACE_NEWEST_INTERFACE);
    if (trace->interface)
        return sonde_fail(error, "a trace can follow at most %d CPUs", TRACE_MAX_CPUS);
    return sonde_fail(error,
                      "QEMU %u.%u did not load sonde's plugin. If it complained of -plugin, it was "
                      "built without plugins, or has none of the versions 1 to %d of their "
                      "interface; `sonde attach` needs no plugin",
                      tracer->qemu_major, tracer->qemu_minor, TRACE_NEWEST_INTERFACE);
}

/* What is open stays open, so that stacks are whole from the first instruction on. */
void tracer_start_over(struct tracer *tracer)
{
    struct trace *trace = tracer->trace;
    for (uint32_t i = 0; i < trace->node_count; i++)
        trace->nodes[i].instructions = trace->nodes[i].calls = 0;
    for (uint32_t i = 0; i < trace->function_count; i++)
        trace->functions[i].costs = (struct trace_costs){0};
    for (uint32_t i = 0; i < trace->bucket_count; i++)
        trace->buckets[i] = (struct trace_bucket){.function = trace->buckets[i].function};
    for (uint32_t i = 0; i < trace->run_count; i++)
        trace->runs[i].count = 0;
    memset(trace->samples, 0, sizeof trace->samples);
    trace->sample_shift = TRACE_FIRST_SAMPLE_SHIFT;
    trace->mended = 0;
    trace->start_time = trace->time;
}

uint64_t tracer_instructions(const struct tracer *tracer)
{
    const struct trace *trace = tracer->trace;
    return trace->time - SONDE_MIN(trace->start_time, trace->time);
}

void tracer_close(struct tracer *tracer)
{
    if (!tracer->trace)
        return;
    munmap(tracer->trace, sizeof *tracer->trace);
    close(tracer->file);
    sonde_finder_free(tracer->finder);
    free(tracer->objects.items);
    *tracer = (struct tracer){0};
}
