/* The first walk, which fills in the facts, the processes and the threads. */
#include "cpu/cpu.h"
#include "model/weights.h"

static const struct {
    enum sonde_sampler sampler;
    const char *blind_spot;
} samplers[] = {
    [SONDE_SAMPLING_NONE] = {SONDE_SAMPLER_UNKNOWN, ""},
    [SONDE_SAMPLING_INTERRUPT] =
        {SONDE_SAMPLER_TIMER, "Samples came from an ordinary interrupt, so time with interrupts "
                              "masked is charged to the code that unmasks them."},
    [SONDE_SAMPLING_NMI] = {SONDE_SAMPLER_NMI, ""},
    [SONDE_SAMPLING_DEBUGGER] =
        {SONDE_SAMPLER_DEBUGGER,
         "Samples came from stopping the emulator, which stops only between "
         "blocks of code and by the host's time, so what is slow to emulate "
         "(devices, exceptions, TLB misses) gets more than its share."},
};

/* The word that the dump has for one of the summary's values; "" if none. */
static const char *summary_word(const struct sonde_record *summary, unsigned index)
{
    const char *word = sonde_word_in(summary, SONDE_RECORD_DESCRIPTION, index);
    return word ? word : "";
}

static void describe_sampling(struct sonde_facts *facts, const struct sonde_record *summary)
{
    uint64_t sampling = sonde_field(summary, SONDE_DESCRIBE_SAMPLING);
    if (sampling < SONDE_COUNT(samplers)) {
        facts->sampler = samplers[sampling].sampler;
        facts->blind_spot = samplers[sampling].blind_spot;
    }
    if (sonde_field(summary, SONDE_DESCRIBE_SAMPLE_SOURCE) != SONDE_ON_TIME) {
        facts->sampler = SONDE_SAMPLER_COUNTER;
        facts->sample_counter = summary_word(summary, SONDE_DESCRIBE_SAMPLE_SOURCE);
        facts->sample_period = sonde_field(summary, SONDE_DESCRIBE_SAMPLE_PERIOD);
    } else if ((facts->sample_hz = sonde_field(summary, SONDE_DESCRIBE_RATE_HZ)) > 0) {
        facts->sample_period = SONDE_NS_PER_SECOND / facts->sample_hz;
    }
}

static void describe(struct sonde_profile *profile, const struct sonde_record *summary)
{
    struct sonde_facts *facts = &profile->facts;
    uint64_t flags = sonde_field(summary, SONDE_DESCRIBE_FLAGS);
    facts->format_version = (unsigned)sonde_field(summary, SONDE_SUMMARY_VERSION);
    facts->word_size = sonde_field(summary, SONDE_SUMMARY_WORD_SIZE) == 4 ? 4 : 8;
    const struct sonde_cpu *cpu =
        sonde_cpu_for_machine(sonde_field(summary, SONDE_SUMMARY_ELF_MACHINE), facts->word_size);
    if (cpu)
        facts->architecture = cpu->name;
    facts->kernel_build_id = sonde_keep_hex(profile, summary->data);
    sonde_finder_set_kernel_text(profile->finder, sonde_field(summary, SONDE_DESCRIBE_KERNEL_TEXT),
                                 sonde_field(summary, SONDE_DESCRIBE_KERNEL_TEXT_SIZE));
    facts->mode = summary_word(summary, SONDE_DESCRIBE_MODE);
    /* A port gives the CPUs that it has room for, and its records show which of them ran. */
    if (flags & (SONDE_IS_LINUX_ABI | SONDE_HAS_EXACT_STACKS) ||
        sonde_field(summary, SONDE_DESCRIBE_SAMPLING) == SONDE_SAMPLING_DEBUGGER)
        facts->cpu_count =
            SONDE_MAX((uint16_t)sonde_field(summary, SONDE_DESCRIBE_CPUS), facts->cpu_count);
    facts->is_whole_system = flags & SONDE_IS_SYSTEM_WIDE;
    facts->is_unprivileged = flags & SONDE_IS_UNPRIVILEGED;
    facts->omits_processes |= (flags & SONDE_OMITS_CHILDREN) != 0;
    facts->has_linux_syscalls = flags & SONDE_IS_LINUX_ABI;
    facts->depth = (unsigned)sonde_field(summary, SONDE_DESCRIBE_DEPTH);
    facts->stack_copy_size = (unsigned)sonde_field(summary, SONDE_DESCRIBE_STACK_COPY_SIZE);
    facts->has_time = true;
    if (sonde_has_field(summary, SONDE_SUMMARY_CLOCK))
        facts->time_base = sonde_field(summary, SONDE_SUMMARY_CLOCK) == SONDE_CLOCK_INSTRUCTIONS
                               ? SONDE_TIME_INSTRUCTIONS
                               : SONDE_TIME_WALL;
    describe_sampling(facts, summary);
    facts->chunks = sonde_field(summary, SONDE_SUMMARY_CHUNKS);
    facts->damaged_chunks = sonde_field(summary, SONDE_SUMMARY_DAMAGED_CHUNKS);
    facts->unverified_chunks = sonde_field(summary, SONDE_SUMMARY_UNVERIFIED_CHUNKS);
    facts->unknown_events = sonde_field(summary, SONDE_SUMMARY_UNKNOWN_EVENTS);
    facts->is_unfinished = sonde_has_field(summary, SONDE_DESCRIBE_STOP_TIME) &&
                           summary->fields[SONDE_DESCRIBE_STOP_TIME] == 0;
}

static void note_presence(struct model_thread *thread, uint64_t time_ns)
{
    thread->shown.start_ns = SONDE_MIN(thread->shown.start_ns, time_ns);
    thread->shown.end_ns = time_ns;
}

void sonde_survey_record(void *context, const struct sonde_record *record)
{
    struct sonde_profile *profile = context;
    if (*profile->failure.message)
        return;
    struct sonde_facts *facts = &profile->facts;
    struct model_thread *thread = sonde_follow_record(profile, record);
    profile->survey.has_seen_records = true;
    facts->cpu_count = SONDE_MAX(facts->cpu_count, record->cpu + 1);
    if (record->type == SONDE_RECORD_LOST) {
        uint64_t end_ns = record->time_ns + sonde_field(record, SONDE_AT_LOST_DURATION);
        facts->end_ns = SONDE_MAX(facts->end_ns, SONDE_MAX(end_ns, record->time_ns));
        return;
    }
    if (record->type == SONDE_PROCESS_EXEC && sonde_field(record, 0) & SONDE_UNFOLLOWED)
        facts->omits_processes = true;
    if (record->type == SONDE_RECORD_TRACE)
        facts->mended_stacks = sonde_field(record, 0);
    if (record->type == SONDE_RECORD_ENDING && sonde_field(record, 0) <= SONDE_ENDING_LOCKUP) {
        facts->ending = (enum sonde_ending)sonde_field(record, 0);
        facts->exit_status = (uint8_t)sonde_field(record, 1);
        facts->ending_cause = sonde_keep_text(profile, record->text.bytes, record->text.size);
    }
    if (!thread)
        return;
    note_presence(thread, record->time_ns);
    sonde_survey_run_time(profile, thread, record);
    if (record->type == SONDE_PROVIDER) {
        uint64_t definition = sonde_field(record, SONDE_AT_DEFINITION);
        sonde_intern(&profile->survey.definitions, &definition, sizeof definition);
    }
}

static void survey_records(struct sonde_profile *profile)
{
    struct sonde_facts *facts = &profile->facts;
    struct sonde_source *source = profile->source;
    if (!profile->survey.has_seen_records) {
        source->rewind(source, SONDE_SET_OF_ALL | SONDE_IN_OUTLINE);
        for (const struct sonde_record *record; (record = source->next(source));)
            sonde_survey_record(profile, record);
    }
    describe(profile, &source->summary);
    facts->lost_run_times = source->lost[SONDE_RECORD_RUN_TIME];
    for (uint32_t type = 0; type < SONDE_TYPE_COUNT; type++) {
        if (!sonde_is_event_type(type))
            continue;
        facts->events[type] = source->events[type];
        facts->lost[type] = source->lost[type];
        uint32_t partner = sonde_type_row(type)->partner;
        bool is_named = type == SONDE_SIGNPOST || type == SONDE_PROBE || type == SONDE_PROVIDER;
        if ((partner < SONDE_TYPE_LIMIT && !sonde_is_event_type(partner) &&
             source->lost[partner]) ||
            (is_named && source->lost[SONDE_RECORD_STRING]))
            facts->types_with_lost_parts |= SONDE_TYPE_BIT(type);
        if (sonde_field(&source->summary, SONDE_DESCRIBE_MASK) & sonde_type_row(type)->mask)
            facts->enabled_types |= SONDE_TYPE_BIT(type);
    }
    for (size_t i = 0; i < profile->survey.definitions.count; i++)
        sonde_describe(profile, *(const uint64_t *)profile->survey.definitions.items[i].text);
    /* Every event has a thread, so a recording of nothing but losses gets one. */
    if (profile->threads.count == 0 && profile->survey.has_seen_records)
        note_presence(sonde_add_thread(profile, sonde_add_process(profile, 0), 0), facts->end_ns);
}

static void survey_imported(struct sonde_profile *profile)
{
    sonde_label_imported(profile);
    sonde_sort_imported(profile);
    for (struct sonde_event event; sonde_next_imported(profile, &event);) {
        note_presence(profile->threads.items[event.thread->index], event.time_ns);
        profile->facts.cpu_count = SONDE_MAX(profile->facts.cpu_count, event.cpu + 1);
        profile->facts.events[event.type] += event.count;
    }
}

static void finish_thread(struct sonde_profile *profile, struct model_thread *thread)
{
    struct sonde_profile_thread *shown = &thread->shown;
    struct sonde_profile_process *process = &model_process_of(thread)->shown;
    shown->is_idle = process->pid == 0 && strncmp(shown->name, "idle", strlen("idle")) == 0;
    if (!*shown->name)
        shown->name = process->name;
    process->start_ns = SONDE_MIN(process->start_ns, shown->start_ns);
    process->end_ns = SONDE_MAX(process->end_ns, shown->end_ns);
    profile->facts.start_ns = SONDE_MIN(profile->facts.start_ns, shown->start_ns);
    profile->facts.end_ns = SONDE_MAX(profile->facts.end_ns, shown->end_ns);
}

static void finish_time_range(struct sonde_profile *profile)
{
    struct sonde_facts *facts = &profile->facts;
    if (profile->source) {
        const struct sonde_record *summary = &profile->source->summary;
        bool has_wrapped =
            sonde_field(summary, SONDE_DESCRIBE_MODE) == SONDE_RING && facts->total_lost;
        if (sonde_has_field(summary, SONDE_DESCRIBE_START_TIME) && !has_wrapped)
            facts->start_ns =
                SONDE_MIN(facts->start_ns, summary->fields[SONDE_DESCRIBE_START_TIME]);
        facts->end_ns = SONDE_MAX(facts->end_ns, sonde_field(summary, SONDE_DESCRIBE_STOP_TIME));
    }
    if (facts->start_ns == UINT64_MAX)
        facts->start_ns = facts->end_ns;
    facts->end_ns = SONDE_MAX(facts->end_ns, facts->start_ns);
    /* An importer may have named a thread that has no events. */
    for (size_t i = 0; i < profile->threads.count; i++) {
        struct sonde_profile_thread *thread = &profile->threads.items[i]->shown;
        struct sonde_profile_process *process = &model_process_of(profile->threads.items[i])->shown;
        if (thread->start_ns > thread->end_ns)
            thread->start_ns = thread->end_ns = facts->start_ns;
        if (process->start_ns > process->end_ns)
            process->start_ns = process->end_ns = facts->start_ns;
    }
}

/* A stream taken out of memory while it was on is whole, and shows it by its open chunks. */
static bool breaks_off(const struct sonde_profile *profile)
{
    const struct sonde_facts *facts = &profile->facts;
    bool is_streamed = strcmp(facts->mode, "stream") == 0 && facts->unverified_chunks == 0;
    return facts->is_unfinished && (profile->is_drained || is_streamed);
}

void sonde_survey(struct sonde_profile *profile)
{
    struct sonde_facts *facts = &profile->facts;
    facts->start_ns = UINT64_MAX;
    if (profile->source)
        survey_records(profile);
    else
        survey_imported(profile);
    for (unsigned type = 0; type < SONDE_TYPE_COUNT; type++) {
        facts->total_events += facts->events[type];
        facts->total_lost += facts->lost[type];
        if (facts->events[type] || facts->lost[type])
            facts->enabled_types |= SONDE_TYPE_BIT(type);
    }
    for (size_t i = 0; i < profile->threads.count; i++)
        finish_thread(profile, profile->threads.items[i]);
    finish_time_range(profile);
    sonde_total_run_times(profile);
    if (profile->source)
        sonde_add_recorded_weights(profile);
    facts->lacks_its_end = facts->is_cut_short || breaks_off(profile);
    profile->survey.is_done = true;
    sonde_warn_of_flaws(profile);
    sonde_profile_rewind(profile, SONDE_EVERY_TYPE);
}
