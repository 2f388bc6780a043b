/* Chunk headers, and the chunk that describes a recording. */
#include "internal.h"

void sonde_begin_chunk(struct sonde_chunk_header *header, const struct sonde_recording *recording,
                       unsigned kind, unsigned cpu, unsigned lane)
{
    const struct sonde_machine *machine = sonde_core.machine;

    sonde_hide_chunk(header);
    sonde_clear(header, sizeof *header);
    header->magic[1] = SONDE_MAGIC_HIGH;
    header->version = SONDE_FORMAT_VERSION;
    header->word_size = SONDE_WORD;
    header->kind = (uint8_t)kind;
    header->seal = SONDE_OPEN;
    header->cpu = (uint16_t)cpu;
    header->lane = (uint8_t)lane;
    header->clock = (uint8_t)machine->clock;
    header->boot_id = machine->boot_id;
    header->recording_id = recording->id;
    header->ticks_per_second = machine->ticks_per_second;
    header->elf_machine = SONDE_ELF_MACHINE;
}

void sonde_seal_chunk(struct sonde_chunk_header *header, const void *payload)
{
    header->checksum = sonde_chunk_checksum(header, SONDE_SEALED, payload);
    SONDE_STORE(header->seal, SONDE_SEALED, RELEASE);
}

void sonde_describe(struct sonde_recording *recording)
{
    const struct sonde_machine *machine = sonde_core.machine;
    const struct sonde_options *options = &recording->options;
    bool is_hidden = sonde_hides_kernel(recording);
    uint8_t *payload = recording->description_payload, *out = payload;

    sonde_begin_chunk(&recording->description, recording, SONDE_CHUNK_DESCRIPTION, 0,
                      SONDE_LANE_STATE);
    recording->description.sequence = recording->descriptions++;
    recording->description.base_time = recording->start_time;
    *out++ = SONDE_RECORD_DESCRIPTION | SONDE_TAG_BYTES;
    *out++ = SONDE_COUNTERS ? SONDE_DESCRIPTION_FIELDS : SONDE_DESCRIBE_STOP_TIME + 1;
    *out++ = 0;

    bool is_system_wide = !SONDE_SYSCALLS || recording->member_bit == SONDE_EVERYONE;
    bool omits_children = SONDE_SYSCALLS && options->flags & SONDE_NO_CHILDREN;
    uintptr_t root_pid = 0;
#if SONDE_SYSCALLS
    root_pid = recording->root_pid;
#endif
    /* In the order of enum sonde_description_field. */
    const uintptr_t words[] = {
        (uintptr_t)((is_system_wide ? SONDE_IS_SYSTEM_WIDE : 0) |
                    (is_hidden ? SONDE_IS_UNPRIVILEGED : 0) |
                    (omits_children ? SONDE_OMITS_CHILDREN : 0) |
                    (machine->has_linux_syscalls ? SONDE_IS_LINUX_ABI : 0)),
        recording->every_mask,
        options->mode,
        (uintptr_t)machine->sampling,
        options->rate_hz,
        options->depth,
        options->stack_copy_size,
        sonde_cpu_count(),
        root_pid,
        is_hidden ? 0 : machine->kernel_text,
        is_hidden ? 0 : machine->kernel_text_size,
    };
    for (size_t i = 0; i < SONDE_COUNT_OF(words); i++)
        out = sonde_put_word(out, words[i]);
    out = sonde_put_varint(out, recording->start_time);
    out = sonde_put_varint(out, recording->stop_time);
#if SONDE_COUNTERS
    out = sonde_put_varint(out, options->sample_source);
    out = sonde_put_varint(out, options->sample_period);
#endif

    size_t size = machine->build_id_size <= SONDE_MAX_BUILD_ID ? machine->build_id_size : 0;
    *out++ = (uint8_t)size;
    out = sonde_copy(out, machine->build_id, size);
    recording->description.length = (uint32_t)(out - payload);
    sonde_seal_chunk(&recording->description, payload);
    sonde_show_chunk(&recording->description);
}
