/* Starts the core and each CPU's sampler, and records the boot if a kernel argument asks. */
#include "boot/boot.h"
#include "profiling/counters.h"
#include "profiling/hooks.h"
#include "profiling/sampler.h"
#include "read/sonde_read.h"

#define NOTE_HEADER_SIZE 16

_Static_assert(MAX_CPUS <= SONDE_MAX_CPUS, "the core has room for every CPU");

static struct sonde_task idle_task;
static struct sonde_machine machine;
static struct sonde_string boot_span;

/* The kernel argument profile=TYPE,TYPE records the whole system from here on. */
static void record_boot(const char *types)
{
    struct sonde_options options = {
        .size = sizeof options,
        .event_mask = SONDE_MASK(SONDE_SIGNPOST) | (*types ? 0 : SONDE_MASK(SONDE_SAMPLE)),
        .rate_hz =
            kernel_argument_number("profile_hz", 1, SONDE_MAX_RATE_HZ, SONDE_DEFAULT_RATE_HZ),
    };
    for (size_t size; *types; types += size + (types[size] == ',')) {
        size = length_until(types, ',');
        uint32_t mask = sonde_mask_named(types, size);
        if (!mask)
            kprintf("kernel: profile=: unknown event type '%.*s'\n", (int)size, types);
        options.event_mask |= mask;
    }
    int error = sonde_enable_system(&options);
    if (error)
        kprintf("kernel: profile=: cannot record the boot (error %d)\n", -error);
    sonde_signpost(SONDE_SPAN_BEGIN, sonde_add_string(&boot_span, "boot"), 0);
}

void profiling_boot_done(void)
{
    if (boot_span.index)
        sonde_signpost(SONDE_SPAN_END, boot_span.index, 0);
}

void profiling_init(void)
{
    machine = (struct sonde_machine){
        .ticks_per_second = clock_ticks_per_second,
        .clock = clock_counts_instructions ? SONDE_CLOCK_INSTRUCTIONS : SONDE_CLOCK_WALL,
        .cpu_count = cpu_count,
        /* On the instruction clock every boot is the same, and so is this. */
        .boot_id = (uint32_t)clock_ticks() * !clock_counts_instructions,
        .kernel_text = (uintptr_t)kernel_text_start,
        .kernel_text_size = kernel_text_end - kernel_text_start,
        .build_id = kernel_build_id_note + NOTE_HEADER_SIZE,
        .build_id_size = kernel_build_id_note_end - kernel_build_id_note - NOTE_HEADER_SIZE,
        .user_end = USER_END,
        .largest_block = SONDE_MAX_CHUNK_SIZE,
        .has_linux_syscalls = true,
        .trace_kinds = TRACE_KINDS,
    };
    sampler_init(&machine);
    pmu_init(&machine);
    if (!strcmp(kernel_argument("profile_timer") ?: "", "off"))
        machine.sampling = SONDE_SAMPLING_NONE;
    if (!clock_counts_instructions)
        machine.call_ticks = 0;
    sonde_init(&machine);
    sonde_task_create(&idle_task, NULL, 0, "idle");
    this_cpu()->idle->profiling.task = &idle_task;
    counters_begin(this_cpu()->idle);
    if (clock_counts_instructions)
        measure_remainders(&machine);

    const char *types = kernel_argument("profile");
    if (types)
        record_boot(types);
}

void profiling_cpu_start(void)
{
    counters_begin(this_cpu()->idle);
    this_cpu()->idle->profiling.task = &idle_task;
    if (machine.sampling == SONDE_SAMPLING_NONE)
        return;
    sampler_start_cpu();
    sampler_kick(this_cpu()->number);
}

void profiling_panic(void)
{
    sampler_stop();
}
