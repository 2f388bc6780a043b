/* The names that the JSON dump gives to types, fields and values. */
#include "support.h"

/* clang-format off */
#define SONDE_AS(kind, name, index) {name, SONDE_AS_##kind, index, 0, NULL}
#define SONDE_AS_ONE_OF(words, name, index) {name, SONDE_AS_WORD, index, 0, words}
#define SONDE_AS_BIT(bit, name, index) {name, SONDE_AS_FLAG, index, bit, NULL}
#define SONDE_AS_RESTATED SONDE_AS_BIT(SONDE_RESTATED, "restated", SONDE_AT_FLAGS)
#define SONDE_NO_MORE_FIELDS SONDE_AS(UNSIGNED, NULL, 0)

const char *const sonde_record_names[] = {
    "sample", "malloc", "free", "mmap", "munmap", "process_create", "process_exec", "process_exit",
    "thread_create", "thread_exit", "context_switch", "kmalloc", "kfree", "page_fault", "syscall",
    "signpost", "filesystem", "probe", "provider", "aux", "", "", "", "",
    "syscall_exit", "switch_in", "string", "run_time", "restate", "", "", "lost", NULL};
/* clang-format on */

static const char *const sonde_reason_words[] = {"preempted", "blocked", "exited", NULL};
static const char *const sonde_access_words[] = {"read", "write", "execute", NULL};
static const char *const sonde_signpost_words[] = {"instant", "begin", "end", NULL};
static const char *const sonde_file_words[] = {"open",   "close", "read", "pread",
                                               "preadv", "write", NULL};
static const char *const sonde_trace_words[] = {"", "bts", "pt", NULL};
static const char *const sonde_clock_words[] = {"wall", "instructions", NULL};
static const char *const sonde_mode_words[] = {"fill", "ring", "stream", NULL};
static const char *const sonde_sampling_words[] = {"none", "interrupt", "nmi", "debugger", NULL};
static const char *const sonde_source_words[] = {"time", "instructions", "cycles", NULL};

static const struct sonde_dump_field sonde_fields_of_none[] = {SONDE_NO_MORE_FIELDS};

static const struct sonde_dump_field sonde_fields_of_block[] = {
    SONDE_AS(UNSIGNED, "ptr", SONDE_AT_POINTER),
    SONDE_AS(UNSIGNED, "size", SONDE_AT_SIZE),
    SONDE_NO_MORE_FIELDS,
};

static const struct sonde_dump_field sonde_fields_of_mmap[] = {
    SONDE_AS(UNSIGNED, "ptr", SONDE_AT_MAP_START),
    SONDE_AS(UNSIGNED, "size", SONDE_AT_MAP_SIZE),
    SONDE_AS(TEXT, "name", 0),
    SONDE_AS(UNSIGNED, "offset", SONDE_AT_MAP_OFFSET),
    SONDE_AS(HEX, "build_id", 0),
    {"is_code", SONDE_AS_BOOLEAN, SONDE_AT_FLAGS, SONDE_EXECUTABLE, NULL},
    SONDE_AS_BIT(SONDE_IN_KERNEL, "in_kernel", SONDE_AT_FLAGS),
    SONDE_AS_RESTATED,
    SONDE_NO_MORE_FIELDS,
};

static const struct sonde_dump_field sonde_fields_of_munmap[] = {
    SONDE_AS(UNSIGNED, "ptr", SONDE_AT_MAP_START),
    SONDE_AS(UNSIGNED, "size", SONDE_AT_MAP_SIZE),
    SONDE_AS_BIT(SONDE_IN_KERNEL, "in_kernel", SONDE_AT_FLAGS),
    SONDE_NO_MORE_FIELDS,
};

static const struct sonde_dump_field sonde_fields_of_program[] = {
    SONDE_AS(UNSIGNED, "parent_pid", SONDE_AT_PARENT),
    SONDE_AS(TEXT, "executable", 0),
    SONDE_AS_BIT(SONDE_UNFOLLOWED, "unfollowed", SONDE_AT_FLAGS),
    SONDE_AS_RESTATED,
    SONDE_NO_MORE_FIELDS,
};

static const struct sonde_dump_field sonde_fields_of_exit[] = {
    SONDE_AS(SIGNED, "status", SONDE_AT_STATUS),
    SONDE_NO_MORE_FIELDS,
};

static const struct sonde_dump_field sonde_fields_of_thread[] = {
    SONDE_AS(UNSIGNED, "parent_tid", SONDE_AT_PARENT),
    SONDE_AS(TEXT, "name", 0),
    SONDE_AS_RESTATED,
    SONDE_NO_MORE_FIELDS,
};

static const struct sonde_dump_field sonde_fields_of_switch[] = {
    SONDE_AS(UNSIGNED, "next_pid", SONDE_AT_NEXT_PID),
    SONDE_AS(UNSIGNED, "next_tid", SONDE_AT_NEXT_TID),
    SONDE_AS_ONE_OF(sonde_reason_words, "reason", SONDE_AT_REASON),
    SONDE_AS(UNSIGNED, "resumed_ns", SONDE_AT_RESUMED),
    SONDE_AS(UNSIGNED, "resumed_cpu", SONDE_AT_RESUMED_CPU),
    SONDE_NO_MORE_FIELDS,
};

static const struct sonde_dump_field sonde_fields_of_fault[] = {
    SONDE_AS(UNSIGNED, "address", SONDE_AT_FAULT_ADDRESS),
    SONDE_AS_ONE_OF(sonde_access_words, "access", SONDE_AT_FAULT_ACCESS),
    SONDE_NO_MORE_FIELDS,
};

static const struct sonde_dump_field sonde_fields_of_syscall[] = {
    SONDE_AS(UNSIGNED, "number", SONDE_AT_CALLED),
    SONDE_AS(SIGNED, "result", SONDE_AT_RESULT),
    SONDE_AS(UNSIGNED, "duration_ns", SONDE_AT_DURATION),
    SONDE_NO_MORE_FIELDS,
};

static const struct sonde_dump_field sonde_fields_of_signpost[] = {
    SONDE_AS(UNSIGNED, "arg1", SONDE_AT_SIGN_NAME),
    SONDE_AS(UNSIGNED, "arg2", SONDE_AT_SIGN_VALUE),
    SONDE_AS_ONE_OF(sonde_signpost_words, "phase", SONDE_AT_SIGN_KIND),
    SONDE_AS(UNSIGNED, "total_ns", SONDE_AT_SIGN_RUN),
    SONDE_AS(UNSIGNED, "total_overhead_ns", SONDE_AT_SIGN_OWN),
    SONDE_NO_MORE_FIELDS,
};

static const struct sonde_dump_field sonde_fields_of_file[] = {
    SONDE_AS(UNSIGNED, "durationNs", SONDE_AT_FILE_DURATION),
    SONDE_AS_ONE_OF(sonde_file_words, "fs_event_type", SONDE_AT_FILE_KIND),
    SONDE_AS(UNSIGNED, "filename_index", SONDE_AT_FILE_NAME),
    SONDE_AS(SIGNED, "fd", SONDE_AT_FILE_FD),
    SONDE_AS(SIGNED, "dirfd", SONDE_AT_FILE_DIRFD),
    SONDE_AS(UNSIGNED, "options", SONDE_AT_FILE_OPTIONS),
    SONDE_AS(UNSIGNED, "mode", SONDE_AT_FILE_MODE),
    SONDE_AS(UNSIGNED, "offset", SONDE_AT_FILE_OFFSET),
    SONDE_AS(UNSIGNED, "size", SONDE_AT_FILE_SIZE),
    SONDE_AS(UNSIGNED, "buffer_ptr", SONDE_AT_FILE_BUFFER),
    SONDE_AS(SIGNED, "result", SONDE_AT_FILE_RESULT),
    SONDE_NO_MORE_FIELDS,
};

static const struct sonde_dump_field sonde_fields_of_probe[] = {
    SONDE_AS(STRING, "function", SONDE_AT_CALLED),
    SONDE_AS(UNSIGNED, "function_index", SONDE_AT_CALLED),
    SONDE_AS(ARGUMENTS, "arguments", SONDE_AT_ARGUMENTS),
    SONDE_AS(SIGNED, "result", SONDE_AT_RESULT),
    SONDE_AS(UNSIGNED, "duration_ns", SONDE_AT_DURATION),
    SONDE_NO_MORE_FIELDS,
};

static const struct sonde_dump_field sonde_fields_of_provider[] = {
    SONDE_AS(STRING, "definition", SONDE_AT_DEFINITION),
    SONDE_AS(UNSIGNED, "definition_index", SONDE_AT_DEFINITION),
    SONDE_AS(PROVIDED, "fields", SONDE_AT_VALUES),
    SONDE_NO_MORE_FIELDS,
};

static const struct sonde_dump_field sonde_fields_of_aux[] = {
    SONDE_AS_ONE_OF(sonde_trace_words, "format", SONDE_AT_AUX_KIND),
    SONDE_AS(UNSIGNED, "offset", SONDE_AT_AUX_OFFSET),
    SONDE_AS(UNSIGNED, "size", SONDE_AT_AUX_SIZE),
    SONDE_AS(UNSIGNED, "lost_bytes", SONDE_AT_AUX_LOST),
    SONDE_AS(BASE64, "data", 0),
    SONDE_NO_MORE_FIELDS,
};

static const struct sonde_dump_field sonde_fields_of_run_time[] = {
    SONDE_AS_BIT(1, "baseline", SONDE_RUN_TIME_IS_BASELINE),
    SONDE_AS(UNSIGNED, "total_ns", SONDE_RUN_TIME_TICKS),
    SONDE_AS(UNSIGNED, "total_overhead_ns", SONDE_RUN_TIME_OWN_TICKS),
    SONDE_AS(UNSIGNED, "switches", SONDE_RUN_TIME_SWITCHES),
    SONDE_AS(UNSIGNED, "faults", SONDE_RUN_TIME_FAULTS),
    SONDE_AS(UNSIGNED, "syscalls", SONDE_RUN_TIME_SYSCALLS),
    SONDE_AS(UNSIGNED, "instructions", SONDE_RUN_TIME_INSTRUCTIONS),
    SONDE_AS(UNSIGNED, "cycles", SONDE_RUN_TIME_CYCLES),
    SONDE_NO_MORE_FIELDS,
};

static const struct sonde_dump_field sonde_fields_of_loss[] = {
    SONDE_AS_ONE_OF(sonde_record_names, "lost_type", SONDE_AT_LOST_TYPE),
    SONDE_AS(UNSIGNED, "count", SONDE_AT_LOST_COUNT),
    SONDE_AS(UNSIGNED, "duration_ns", SONDE_AT_LOST_DURATION),
    SONDE_NO_MORE_FIELDS,
};

static const struct sonde_dump_field sonde_fields_of_summary[] = {
    SONDE_AS(UNSIGNED, "version", SONDE_SUMMARY_VERSION),
    SONDE_AS(UNSIGNED, "word_size", SONDE_SUMMARY_WORD_SIZE),
    SONDE_AS(UNSIGNED, "elf_machine", SONDE_SUMMARY_ELF_MACHINE),
    SONDE_AS_ONE_OF(sonde_clock_words, "clock", SONDE_SUMMARY_CLOCK),
    SONDE_AS(UNSIGNED, "ticks_per_second", SONDE_SUMMARY_TICKS_PER_SECOND),
    SONDE_AS(UNSIGNED, "start_ns", SONDE_DESCRIBE_START_TIME),
    SONDE_AS(UNSIGNED, "stop_ns", SONDE_DESCRIBE_STOP_TIME),
    SONDE_AS(UNSIGNED, "event_mask", SONDE_DESCRIBE_MASK),
    SONDE_AS_ONE_OF(sonde_mode_words, "mode", SONDE_DESCRIBE_MODE),
    SONDE_AS_ONE_OF(sonde_sampling_words, "sampling", SONDE_DESCRIBE_SAMPLING),
    SONDE_AS(UNSIGNED, "rate_hz", SONDE_DESCRIBE_RATE_HZ),
    SONDE_AS_ONE_OF(sonde_source_words, "sample_source", SONDE_DESCRIBE_SAMPLE_SOURCE),
    SONDE_AS(UNSIGNED, "sample_period", SONDE_DESCRIBE_SAMPLE_PERIOD),
    SONDE_AS(UNSIGNED, "depth", SONDE_DESCRIBE_DEPTH),
    SONDE_AS(UNSIGNED, "stack_copy_size", SONDE_DESCRIBE_STACK_COPY_SIZE),
    SONDE_AS(UNSIGNED, "cpus", SONDE_DESCRIBE_CPUS),
    SONDE_AS(UNSIGNED, "root_pid", SONDE_DESCRIBE_ROOT_PID),
    SONDE_AS_BIT(SONDE_IS_SYSTEM_WIDE, "system_wide", SONDE_DESCRIBE_FLAGS),
    SONDE_AS_BIT(SONDE_IS_UNPRIVILEGED, "unprivileged", SONDE_DESCRIBE_FLAGS),
    SONDE_AS_BIT(SONDE_IS_LINUX_ABI, "linux_abi", SONDE_DESCRIBE_FLAGS),
    SONDE_AS(HEX, "kernel_build_id", 0),
    SONDE_AS(UNSIGNED, "kernel_text", SONDE_DESCRIBE_KERNEL_TEXT),
    SONDE_AS(UNSIGNED, "kernel_text_size", SONDE_DESCRIBE_KERNEL_TEXT_SIZE),
    SONDE_AS(UNSIGNED, "chunks", SONDE_SUMMARY_CHUNKS),
    SONDE_AS(UNSIGNED, "damaged_chunks", SONDE_SUMMARY_DAMAGED_CHUNKS),
    SONDE_AS(UNSIGNED, "unverified_chunks", SONDE_SUMMARY_UNVERIFIED_CHUNKS),
    SONDE_AS(UNSIGNED, "unknown_events", SONDE_SUMMARY_UNKNOWN_EVENTS),
    SONDE_NO_MORE_FIELDS,
};

const struct sonde_dump_field *sonde_dump_fields(uint32_t type)
{
    static const struct sonde_dump_field *const of_events[SONDE_EVENT_TYPES] = {
        sonde_fields_of_none,     sonde_fields_of_block,  sonde_fields_of_block,
        sonde_fields_of_mmap,     sonde_fields_of_munmap, sonde_fields_of_program,
        sonde_fields_of_program,  sonde_fields_of_exit,   sonde_fields_of_thread,
        sonde_fields_of_none,     sonde_fields_of_switch, sonde_fields_of_block,
        sonde_fields_of_block,    sonde_fields_of_fault,  sonde_fields_of_syscall,
        sonde_fields_of_signpost, sonde_fields_of_file,   sonde_fields_of_probe,
        sonde_fields_of_provider, sonde_fields_of_aux,
    };
    switch (type) {
    case SONDE_RECORD_RUN_TIME:
        return sonde_fields_of_run_time;
    case SONDE_RECORD_LOST:
        return sonde_fields_of_loss;
    case SONDE_RECORD_DESCRIPTION:
        return sonde_fields_of_summary;
    default:
        return type < SONDE_EVENT_TYPES ? of_events[type] : sonde_fields_of_none;
    }
}

const char *sonde_word_for(const char *const *words, uint64_t value)
{
    for (; *words && value > 0; value--)
        words++;
    return *words && **words ? *words : NULL;
}

const char *sonde_word_in(const struct sonde_record *record, uint32_t type, unsigned index)
{
    for (const struct sonde_dump_field *field = sonde_dump_fields(type); field->name; field++)
        if (field->words && field->index == index && sonde_has_field(record, index))
            return sonde_word_for(field->words, record->fields[index]);
    return NULL;
}
