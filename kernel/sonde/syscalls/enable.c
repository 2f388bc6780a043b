/* Enabling, on behalf of a user: whose recording it is, what it may hold, and what it may cost. */
#include "internal.h"

#if SONDE_SYSCALLS

static void *sonde_allocate_from_port(void *context, size_t size)
{
    (void)context;
    return sonde_port_allocate(size);
}

static void sonde_release_to_port(void *context, void *block, size_t size)
{
    (void)context;
    sonde_port_release(block, size);
}

static bool sonde_is_over_cap(uint32_t uid, const struct sonde_options *options)
{
    uint64_t bytes = options->buffer_size ? options->buffer_size : SONDE_DEFAULT_BUFFER_SIZE;
    unsigned count = 1;

    bytes += options->aux_size;
    SONDE_EACH_RECORDING(recording) {
        if (recording->owner == uid) {
            bytes += recording->options.buffer_size + recording->options.aux_size;
            count++;
        }
    }
    return uid != 0 && (bytes > SONDE_USER_BUFFER_CAP || count > SONDE_USER_RECORDING_CAP);
}

/* The lowest bit that no recording has, or 0. */
static uintptr_t sonde_unused_member_bit(void)
{
    uintptr_t used = SONDE_EVERYONE;
    SONDE_EACH_RECORDING(recording) {
        used |= recording->member_bit;
    }
    return ~used & (used + 1);
}

static int sonde_create(struct sonde_recording **made, struct sonde_process *caller,
                        struct sonde_process *root, const struct sonde_options *options)
{
    size_t largest = sonde_core.machine->largest_block;
    const struct sonde_memory memory = {sonde_allocate_from_port, sonde_release_to_port, NULL,
                                        largest ? largest : 4096};
    bool is_system = root == &sonde_core.kernel;
    uintptr_t bit = is_system ? SONDE_EVERYONE : sonde_unused_member_bit();

    if (!bit || sonde_is_over_cap(caller->uid, options))
        return -SONDE_ENOMEM;
    int error = sonde_open(made, options, &memory);
    if (error)
        return error;

    struct sonde_recording *recording = *made;
    recording->is_for_syscalls = true;
    recording->member_bit = bit;
    recording->owner = caller->uid;
    recording->root = root;
    recording->root_pid = root->pid;
    recording->pid = is_system ? SONDE_SYSTEM_PID : (int32_t)root->pid;
    recording->holder = options->flags & SONDE_HELD ? caller : NULL;
    recording->awaits_exec = !is_system && (options->flags & SONDE_ON_EXEC);
    recording->is_unprivileged = caller->uid != 0;
    return 0;
}

static int sonde_check_sample_source(const struct sonde_options *options)
{
    if (options->sample_source == SONDE_ON_TIME)
        return options->sample_period ? -SONDE_EINVAL : 0;
    if (options->sample_source > SONDE_ON_CYCLES ||
        options->sample_period < SONDE_MIN_SAMPLE_PERIOD)
        return -SONDE_EINVAL;
#if SONDE_COUNTERS
    if (sonde_core.machine->sample_sources >> options->sample_source & 1)
        return 0;
#endif
    return -SONDE_ENOTSUP;
}

/* A recording is described once, so it keeps its options. Those left at 0 ask for nothing. */
static bool sonde_asks_for_change(const struct sonde_options *kept,
                                  const struct sonde_options *asked)
{
    return ((asked->mode || asked->flags & SONDE_MEANS_MODE) && asked->mode != kept->mode) ||
           (asked->rate_hz && asked->rate_hz != kept->rate_hz) ||
           (asked->depth && asked->depth != kept->depth) ||
           (asked->caller_only_mask & ~kept->caller_only_mask) ||
           (asked->no_stack_mask & ~kept->no_stack_mask) ||
           (asked->flags & ~kept->flags & SONDE_NO_STACKS) ||
           ((asked->stack_copy_size || asked->flags & SONDE_MEANS_UNWINDER) &&
            asked->stack_copy_size != kept->stack_copy_size) ||
           (asked->sample_source && (asked->sample_source != kept->sample_source ||
                                     asked->sample_period != kept->sample_period));
}

int sonde_enable(struct sonde_process *caller, struct sonde_process *root,
                 struct sonde_recording *recording, const struct sonde_options *options)
{
    if (!sonde_options_are_valid(options) ||
        (options->buffer_size && options->buffer_size < SONDE_MIN_BUFFER_SIZE))
        return -SONDE_EINVAL;
    int error = sonde_check_sample_source(options);
    if (error)
        return error;
    if (options->aux_size && (!SONDE_AUX_AREA || options->trace_kind > SONDE_TRACE_PT ||
                              !(sonde_core.machine->trace_kinds >> options->trace_kind & 1)))
        return -SONDE_ENOTSUP;
    /* A recording keeps the buffers that it was made with. */
    if (options->aux_size && recording && !recording->options.aux_size)
        return -SONDE_EINVAL;
    if (recording && sonde_asks_for_change(&recording->options, options))
        return -SONDE_EINVAL;
    /* An unprivileged recording stays out of a set-id program, even if root turns it on. */
    if (recording && recording->is_unprivileged && root->is_set_id)
        return -SONDE_EPERM;
    if ((options->event_mask & SONDE_MASK(SONDE_SAMPLE)) &&
        sonde_core.machine->sampling == SONDE_SAMPLING_NONE) {
        if (recording)
            sonde_stop(recording);
        return -SONDE_ENOTSUP;
    }
    if (!recording) {
        error = sonde_create(&recording, caller, root, options);
        if (error)
            return error;
    }

    if (!recording->awaits_exec)
        SONDE_STORE(root->recordings, root->recordings | recording->member_bit, RELAXED);
    sonde_set_mask(recording, options->event_mask);
    sonde_start(recording);
    return 0;
}

int sonde_enable_process(struct sonde_process *process, const struct sonde_options *options,
                         const char *path, bool is_whole, struct sonde_recording **recording)
{
    size_t size = sonde_text_size(path);

    if (size >= SONDE_MAX_DUMP_PATH || sonde_recording_of((int32_t)process->pid))
        return -SONDE_EINVAL;
    int error = sonde_enable(process, process, NULL, options);
    if (error)
        return error;
    *recording = sonde_recording_of((int32_t)process->pid);
    sonde_copy((*recording)->dump_path, path, size);
    (*recording)->is_dump_path_whole = is_whole;
    return 0;
}

int sonde_enable_system(const struct sonde_options *options)
{
    return sonde_enable(&sonde_core.kernel, &sonde_core.kernel,
                        sonde_recording_of(SONDE_SYSTEM_PID), options);
}

#endif
