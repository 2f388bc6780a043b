/* The table of types, as data. */
#include "support.h"

/* clang-format off */
#define SONDE_FIELD(kind, key, place, traits, bit, words, unit) \
    {key, SONDE_AS_##kind, place, traits, bit, words, unit}
#define SONDE_AS(kind, key, place) {key, SONDE_AS_##kind, place, 0, 0, NULL, NULL}
#define SONDE_AS_WITH(kind, key, place, traits) {key, SONDE_AS_##kind, place, traits, 0, NULL, NULL}
#define SONDE_AS_ONE_OF(key, place, words) SONDE_FIELD(WORD, key, place, 0, 0, words, NULL)
#define SONDE_AS_BIT(key, place, bit) SONDE_FIELD(FLAG, key, place, SONDE_DUMP_ONLY, bit, NULL, NULL)
#define SONDE_AS_WEIGHT(key, place, unit) SONDE_FIELD(UNSIGNED, key, place, 0, 0, NULL, unit)
#define SONDE_NO_FIELDS SONDE_AS(UNSIGNED, NULL, 0)

#define SONDE_SUMMARY_FIELDS \
    SONDE_AS(UNSIGNED, "version", SONDE_SUMMARY_VERSION), \
    SONDE_AS(UNSIGNED, "word_size", SONDE_SUMMARY_WORD_SIZE), \
    SONDE_AS(UNSIGNED, "elf_machine", SONDE_SUMMARY_ELF_MACHINE), \
    SONDE_AS_ONE_OF("clock", SONDE_SUMMARY_CLOCK, "wall\0instructions\0"), \
    SONDE_AS(UNSIGNED, "ticks_per_second", SONDE_SUMMARY_TICKS_PER_SECOND), \
    SONDE_AS(UNSIGNED, "start_ns", SONDE_DESCRIBE_START_TIME), \
    SONDE_AS(UNSIGNED, "stop_ns", SONDE_DESCRIBE_STOP_TIME), \
    SONDE_AS(UNSIGNED, "event_mask", SONDE_DESCRIBE_MASK), \
    SONDE_AS_ONE_OF("mode", SONDE_DESCRIBE_MODE, "fill\0ring\0stream\0"), \
    SONDE_AS_ONE_OF("sampling", SONDE_DESCRIBE_SAMPLING, "none\0interrupt\0nmi\0debugger\0"), \
    SONDE_AS(UNSIGNED, "rate_hz", SONDE_DESCRIBE_RATE_HZ), \
    SONDE_AS_ONE_OF("sample_source", SONDE_DESCRIBE_SAMPLE_SOURCE, "time\0instructions\0cycles\0"), \
    SONDE_AS(UNSIGNED, "sample_period", SONDE_DESCRIBE_SAMPLE_PERIOD), \
    SONDE_AS(UNSIGNED, "depth", SONDE_DESCRIBE_DEPTH), \
    SONDE_AS(UNSIGNED, "stack_copy_size", SONDE_DESCRIBE_STACK_COPY_SIZE), \
    SONDE_AS(UNSIGNED, "cpus", SONDE_DESCRIBE_CPUS), \
    SONDE_AS(UNSIGNED, "root_pid", SONDE_DESCRIBE_ROOT_PID), \
    SONDE_AS_BIT("system_wide", SONDE_DESCRIBE_FLAGS, SONDE_IS_SYSTEM_WIDE), \
    SONDE_AS_BIT("unprivileged", SONDE_DESCRIBE_FLAGS, SONDE_IS_UNPRIVILEGED), \
    SONDE_AS_BIT("no_children", SONDE_DESCRIBE_FLAGS, SONDE_OMITS_CHILDREN), \
    SONDE_AS_BIT("linux_abi", SONDE_DESCRIBE_FLAGS, SONDE_IS_LINUX_ABI), \
    SONDE_AS_BIT("exact_stacks", SONDE_DESCRIBE_FLAGS, SONDE_HAS_EXACT_STACKS), \
    SONDE_AS(HEX, "kernel_build_id", 0), \
    SONDE_AS(UNSIGNED, "kernel_text", SONDE_DESCRIBE_KERNEL_TEXT), \
    SONDE_AS(UNSIGNED, "kernel_text_size", SONDE_DESCRIBE_KERNEL_TEXT_SIZE), \
    SONDE_AS(UNSIGNED, "chunks", SONDE_SUMMARY_CHUNKS), \
    SONDE_AS(UNSIGNED, "damaged_chunks", SONDE_SUMMARY_DAMAGED_CHUNKS), \
    SONDE_AS(UNSIGNED, "unverified_chunks", SONDE_SUMMARY_UNVERIFIED_CHUNKS), \
    SONDE_AS(UNSIGNED, "unknown_events", SONDE_SUMMARY_UNKNOWN_EVENTS)

#define SONDE_ROW_DATA(constant, number, name, role, mask, partner, ...) \
    static const struct sonde_type_field sonde_fields_of_##constant[] = {__VA_ARGS__, SONDE_NO_FIELDS}; \
    static const struct sonde_row sonde_row_of_##constant = \
        {name, mask, SONDE_ROLE_##role, SONDE_##partner, sonde_fields_of_##constant};
#define SONDE_ROW_CASE(constant, number, ...) case number: return &sonde_row_of_##constant;

SONDE_TYPES(SONDE_ROW_DATA)
/* clang-format on */

const struct sonde_row *sonde_type_row(uint32_t type)
{
    static const struct sonde_row unused = {"", 0, SONDE_ROLE_INTERNAL, 0,
                                            sonde_fields_of_RECORD_TALLY};
    switch (type) {
        SONDE_TYPES(SONDE_ROW_CASE)
    default:
        return &unused;
    }
}

static bool sonde_is_named(const char *known, const char *name, size_t size)
{
    size_t same = 0;
    while (same < size && known[same] && known[same] == name[same])
        same++;
    return size > 0 && same == size && !known[same];
}

uint32_t sonde_type_named(const char *name, size_t size)
{
    uint32_t type = 0;
    while (type < SONDE_TYPE_LIMIT && !sonde_is_named(sonde_type_row(type)->name, name, size))
        type++;
    return type;
}

uint32_t sonde_mask_named(const char *name, size_t size)
{
    uint32_t type = sonde_type_named(name, size);
    if (sonde_is_named("all", name, size))
        return SONDE_MASK_LISTED;
    /* A wake-up means little without the switch that follows it. */
    if (type == SONDE_WAKEUP)
        return SONDE_MASK(SONDE_WAKEUP) | SONDE_MASK(SONDE_CONTEXT_SWITCH);
    return sonde_is_event_type(type) ? sonde_type_row(type)->mask : 0;
}

const char *sonde_word_for(const struct sonde_type_field *field, uint64_t value)
{
    const char *word = field->words;
    if (field->kind == SONDE_AS_TYPE)
        word = value < SONDE_TYPE_LIMIT ? sonde_type_row((uint32_t)value)->name : "";
    else
        for (; *word && value > 0; value--)
            while (*word++)
                continue;
    return *word ? word : NULL;
}

const char *sonde_word_in(const struct sonde_record *record, uint32_t type, unsigned index)
{
    for (const struct sonde_type_field *field = sonde_type_row(type)->fields; field->name; field++)
        if (field->words && field->index == index && sonde_has_field(record, index))
            return sonde_word_for(field, record->fields[index]);
    return NULL;
}
