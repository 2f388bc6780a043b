/* Gives a sum its parts' processes, threads and facts. */
#include "model/sum.h"

#include "model/import.h"

static void free_sum(void *object)
{
    struct sonde_sum *sum = object;
    for (size_t i = 0; i < sum->parts.count; i++) {
        struct sonde_sum_part *part = &sum->parts.items[i];
        sonde_profile_close(part->profile);
        free(part->amounts.items);
        free(part->stacks.items);
        free((void *)part->frames.items);
    }
    free(sum->parts.items);
    free(sum->amounts.items);
    sonde_map_free(&sum->objects);
    free(sum);
}

struct sonde_profile *sonde_add_part(struct sonde_profile *profile, const char *name)
{
    if (!profile->sum) {
        profile->sum = sonde_allocate(1, sizeof *profile->sum);
        sonde_profile_own(profile, profile->sum, free_sum);
    }
    struct sonde_sum_part *part = SONDE_PUSH(profile->sum->parts);
    part->name = sonde_keep_text(profile, name, strlen(name));
    return part->profile = sonde_profile_new(profile);
}

void sonde_take_warnings(struct sonde_profile *profile, struct sonde_sum_part *part)
{
    for (const char *text; (text = sonde_profile_warning(part->profile, part->shown_warnings));
         part->shown_warnings++)
        sonde_profile_warn(profile, "%s: %s", part->name, text);
}

static void join_tasks(struct sonde_profile *profile, struct sonde_sum_part *part)
{
    const struct sonde_profile *own = part->profile;
    part->first_process = profile->processes.count;
    part->first_thread = profile->threads.count;
    for (size_t i = 0; i < own->processes.count; i++)
        sonde_add_process(profile, 0)->part = (unsigned)(part - profile->sum->parts.items);
    struct model_process **processes = profile->processes.items + part->first_process;
    for (size_t i = 0; i < own->processes.count; i++) {
        struct sonde_profile_process *process = &processes[i]->shown;
        *process = own->processes.items[i]->shown;
        process->index += (uint32_t)part->first_process;
        process->parent = process->parent ? &processes[process->parent->index]->shown : NULL;
        process->start_ns += part->shift_ns;
        process->end_ns += part->shift_ns;
    }
    for (size_t i = 0; i < own->threads.count; i++) {
        struct model_thread copy = *own->threads.items[i];
        struct model_process *process = processes[copy.shown.process->index];
        copy.shown.index += (uint32_t)part->first_thread;
        copy.shown.process = &process->shown;
        copy.shown.start_ns += part->shift_ns;
        copy.shown.end_ns += part->shift_ns;
        sonde_add_thread(profile, process, 0)->shown = copy.shown;
    }
    for (size_t i = 0; i < own->mappings.count; i++)
        sonde_summed_mapping(profile, sonde_profile_mapping(own, i));
    for (size_t i = 0; i < own->descriptions.count; i++)
        sonde_summed_description(profile, sonde_profile_description(own, i));
}

static const char *common_text(const char *one, const char *other, const char *otherwise)
{
    return strcmp(one, other) == 0 ? one : otherwise;
}

/* A setting on which the parts differ is unknown for the sum. */
static void join_settings(struct sonde_facts *sum, const struct sonde_facts *part,
                          const char *empty)
{
    sum->format = common_text(sum->format, part->format, "mixed");
    sum->has_linux_syscalls &=
        part->has_linux_syscalls && !strcmp(sum->architecture, part->architecture);
    sum->architecture = common_text(sum->architecture, part->architecture, empty);
    sum->kernel_build_id = common_text(sum->kernel_build_id, part->kernel_build_id, empty);
    sum->mode = common_text(sum->mode, part->mode, empty);
    sum->word_size = SONDE_MAX(sum->word_size, part->word_size);
    sum->cpu_count = SONDE_MAX(sum->cpu_count, part->cpu_count);
    sum->depth = sum->depth == part->depth ? sum->depth : 0;
    sum->is_whole_system &= part->is_whole_system;
    sum->is_unprivileged |= part->is_unprivileged;
    sum->time_base = sum->time_base == part->time_base ? sum->time_base : SONDE_TIME_UNKNOWN;
    sum->sampler = sum->sampler == part->sampler ? sum->sampler : SONDE_SAMPLER_UNKNOWN;
    sum->blind_spot = *sum->blind_spot ? sum->blind_spot : part->blind_spot;
    sum->has_run_time &= part->has_run_time;
    sum->is_pair &= part->is_pair;
    sum->time_unit_digits = SONDE_MIN(sum->time_unit_digits, part->time_unit_digits);
}

/* A flaw of any part is the sum's, and so is the worst ending. */
static void join_counts(struct sonde_facts *sum, const struct sonde_facts *part)
{
    for (unsigned type = 0; type < SONDE_TYPE_COUNT; type++) {
        sum->events[type] += part->events[type];
        sum->lost[type] += part->lost[type];
    }
    sum->enabled_types |= part->enabled_types;
    sum->total_events += part->total_events;
    sum->total_lost += part->total_lost;
    sum->chunks += part->chunks;
    sum->damaged_chunks += part->damaged_chunks;
    sum->unverified_chunks += part->unverified_chunks;
    sum->unknown_events += part->unknown_events;
    sum->skipped_lines += part->skipped_lines;
    sum->is_cut_short |= part->is_cut_short;
    sum->is_unfinished |= part->is_unfinished;
    sum->lacks_its_end |= part->lacks_its_end;
    sum->run_ns += part->run_ns;
    sum->overhead_ns += part->overhead_ns;
    sum->lost_run_times += part->lost_run_times;
    sum->last_busy_cpu = SONDE_MAX(sum->last_busy_cpu, part->last_busy_cpu);
    sum->omits_processes |= part->omits_processes;
    sum->unread_ns += part->unread_ns;
    sum->types_with_lost_parts |= part->types_with_lost_parts;
    if (part->ending > sum->ending || (part->ending == sum->ending && part->exit_status)) {
        sum->ending = part->ending;
        sum->exit_status = part->exit_status;
        sum->ending_cause = part->ending_cause;
    }
}

/* Its events are missing from the sum as if they were lost, so no verdict may rest on them. */
static void doubt_partial_types(struct sonde_profile *profile, const struct sonde_sum_part *part)
{
    uint64_t missing = profile->facts.enabled_types & ~part->profile->facts.enabled_types &
                       ~(uint64_t)SONDE_MASK_STATE & ~SONDE_BIT_OF(SIGNPOST);
    profile->facts.types_with_lost_parts |= missing;
    if (missing)
        sonde_profile_warn(profile, "%s has no %s events, so the sum has only those of the others",
                           part->name, sonde_type_names[__builtin_ctzll(missing)]);
}

void sonde_join_parts(struct sonde_profile *profile)
{
    struct sonde_sum *sum = profile->sum;
    struct sonde_facts *facts = &profile->facts;
    *facts = sum->parts.items[0].profile->facts;
    facts->file_count = (unsigned)sum->parts.count;
    for (size_t i = 1; i < sum->parts.count; i++) {
        const struct sonde_facts *part = &sum->parts.items[i].profile->facts;
        facts->has_time &= part->has_time;
        join_settings(facts, part, profile->empty);
        join_counts(facts, part);
        if (facts->total_events > SONDE_MOST_IMPORTED_COUNTS)
            sonde_profile_fail(profile, "the counts add up to more than 2^62");
    }
    facts->start_ns = facts->end_ns = facts->has_time ? facts->start_ns : 0;
    for (size_t i = 0; i < sum->parts.count; i++) {
        struct sonde_sum_part *part = &sum->parts.items[i];
        part->shift_ns = facts->end_ns - part->profile->facts.start_ns;
        facts->end_ns = part->shift_ns + part->profile->facts.end_ns;
        join_tasks(profile, part);
        sonde_take_warnings(profile, part);
        doubt_partial_types(profile, part);
    }
    sonde_join_weights(profile);
    profile->survey.is_done = true;
    sonde_profile_rewind(profile, SONDE_EVERY_TYPE);
}

bool sonde_profile_is_imported(const struct sonde_profile *profile)
{
    for (size_t i = 0; profile->sum && i < profile->sum->parts.count; i++)
        if (profile->sum->parts.items[i].profile->source)
            return false;
    return !profile->source;
}

unsigned sonde_part_of(const struct sonde_profile_process *process)
{
    return ((const struct model_process *)process)->part;
}

uint64_t sonde_end_of_part(const struct sonde_profile *profile,
                           const struct sonde_profile_process *process)
{
    if (!profile->sum)
        return profile->facts.end_ns;
    const struct sonde_sum_part *part = &profile->sum->parts.items[sonde_part_of(process)];
    return part->shift_ns + part->profile->facts.end_ns;
}
