/* Holds what an importer read: named frames, threads, and events in memory. */
#include "model/import.h"

#include "model/weights.h"

enum {
    LONGEST_NAME = 16 << 20,
    LONGEST_ORIGIN = 1024
};

/* The union at the end of an event. */
#define DETAILS_OFFSET offsetof(struct sonde_event, memory)
#define DETAILS_SIZE (sizeof(struct sonde_event) - DETAILS_OFFSET)

const char *sonde_import_text(struct sonde_profile *profile, struct sonde_text text)
{
    if (text.size > LONGEST_NAME) {
        sonde_profile_fail(profile, "a name is longer than the limit of %d MiB",
                           LONGEST_NAME >> 20);
        return profile->empty;
    }
    return sonde_keep_text(profile, text.start, text.size);
}

struct sonde_facts *sonde_import_facts(struct sonde_profile *profile)
{
    return &profile->facts;
}

/* Its label has the whole origin, until sonde_label_imported() knows how much of that is needed. */
static const struct sonde_function *import_function(struct sonde_profile *profile,
                                                    struct sonde_function function)
{
    char *label = *function.file ? sonde_format("%s (%s)", function.name, function.file) : NULL;
    function.label = label ? label : function.name;
    const struct sonde_function *kept = sonde_adopt_function(profile, &function);
    free(label);
    return kept;
}

const struct sonde_frame *sonde_import_frame(struct sonde_profile *profile,
                                             const struct sonde_named_frame *named)
{
    const char *name = sonde_import_text(profile, named->function);
    const char *object = sonde_import_text(profile, named->object);
    const char *file = sonde_import_text(profile, named->file);
    const char *origin = sonde_import_text(
        profile,
        (struct sonde_text){named->origin.start, SONDE_MIN(named->origin.size, LONGEST_ORIGIN)});
    const uint64_t key[] = {
        (uintptr_t)name, (uintptr_t)object,
        (uintptr_t)file, (uintptr_t)origin,
        named->address,  sonde_key_pair(named->line, named->is_unresolved * 2 + named->is_kernel)};
    struct model_frame *frame = sonde_intern_frame(profile, key, sizeof key);
    if (frame->shown.function)
        return &frame->shown;
    object = sonde_file_name(profile, object);
    frame->shown.address = named->address;
    frame->shown.is_kernel = named->is_kernel;
    frame->shown.function =
        *name ? import_function(profile,
                                (struct sonde_function){0, name, object, named->is_kernel,
                                                        !named->is_unresolved, .file = origin})
              : sonde_unresolved_function(profile, object, named->address,
                                          *object && strcmp(object, "[kernel]") != 0,
                                          named->is_kernel);
    struct sonde_line line = {frame->shown.function, file, named->line};
    frame->lines = (void *)sonde_arena_copy(&profile->arena, &line, sizeof line);
    frame->line_count = 1;
    return &frame->shown;
}

/* How many functions share this one's name and object, and also `file` unless that is NULL. */
static uint64_t *namesakes(struct sonde_map *counts, const struct sonde_function *function,
                           const char *file)
{
    const uintptr_t key[] = {(uintptr_t)function->name, (uintptr_t)function->object,
                             (uintptr_t)file};
    return sonde_map_at(counts, sonde_hash_bytes(key, sizeof key));
}

void sonde_label_imported(struct sonde_profile *profile)
{
    struct sonde_map counts = {0};
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct sonde_function *function = profile->functions.items[i];
        if (!*function->file)
            continue;
        ++*namesakes(&counts, function, NULL);
        ++*namesakes(&counts, function, sonde_file_name(profile, function->file));
    }
    for (size_t i = 0; i < profile->functions.count; i++) {
        struct sonde_function *function = profile->functions.items[i];
        const char *file = sonde_file_name(profile, function->file);
        if (!*function->file || *namesakes(&counts, function, file) > 1)
            continue;
        bool is_alone = *namesakes(&counts, function, NULL) == 1;
        char *label = is_alone ? NULL : sonde_format("%s (%s)", function->name, file);
        function->label = label ? sonde_keep_text(profile, label, strlen(label)) : function->name;
        function->file = is_alone ? profile->empty : file;
        free(label);
    }
    sonde_map_free(&counts);
}

uint32_t sonde_import_root(struct sonde_profile *profile, const struct sonde_frame *frame,
                           unsigned flags)
{
    return sonde_push_flagged_frame(profile, 0, frame, flags);
}

uint32_t sonde_import_callee(struct sonde_profile *profile, uint32_t caller,
                             const struct sonde_frame *frame)
{
    if (profile->stacks.items[caller].depth == SONDE_DEEPEST_STACK)
        sonde_profile_fail(profile, "a stack is deeper than the limit of %d frames",
                           SONDE_DEEPEST_STACK);
    return sonde_profile_push_frame(profile, caller, frame);
}

const struct sonde_profile_thread *sonde_import_thread(struct sonde_profile *profile, int64_t pid,
                                                       int64_t tid, struct sonde_text process_name,
                                                       struct sonde_text thread_name)
{
    const char *command = sonde_import_text(profile, process_name);
    const char *name = sonde_import_text(profile, thread_name);
    const uint64_t process_key[] = {(uint64_t)pid, pid < 0 ? (uintptr_t)command : 0};
    uint64_t *process_number =
        sonde_map_at(&profile->first_processes, sonde_hash_bytes(process_key, sizeof process_key));
    if (*process_number == 0) {
        struct model_process *process = sonde_add_process(profile, pid);
        process->shown.name = command;
        *process_number = profile->processes.count;
    }
    const uint64_t thread_key[] = {*process_number, (uint64_t)tid, (uintptr_t)name};
    uint64_t *thread_number =
        sonde_map_at(&profile->first_threads, sonde_hash_bytes(thread_key, sizeof thread_key));
    if (*thread_number == 0) {
        struct model_process *process = profile->processes.items[*process_number - 1];
        sonde_add_thread(profile, process, tid)->shown.name = name;
        *thread_number = profile->threads.count;
    }
    return &profile->threads.items[*thread_number - 1]->shown;
}

unsigned sonde_import_weight(struct sonde_profile *profile, struct sonde_text name,
                             enum sonde_unit unit, unsigned decimals, bool is_sampled)
{
    const char *kept = sonde_import_text(profile, name);
    unsigned field = 0;
    for (; field < profile->weights.count; field++)
        if (profile->weights.items[field]->shown.name == kept)
            return field;
    if (decimals > SONDE_MOST_DECIMALS)
        sonde_profile_fail(profile, "a weight has more than %d decimals", SONDE_MOST_DECIMALS);
    if (!sonde_has_room(profile, field, SONDE_MOST_IMPORTED_WEIGHTS, "weights"))
        return 0;
    sonde_add_weight(profile,
                     (struct sonde_weight){.name = kept,
                                           .unit = unit,
                                           .types = SONDE_BIT_OF(SAMPLE),
                                           .is_sampled = is_sampled,
                                           .field = field,
                                           .decimals = decimals},
                     true);
    return field;
}

void sonde_import_counts_by_default(struct sonde_profile *profile)
{
    profile->leading_weights = 0;
}

static void add_to_sum(struct sonde_profile *profile, uint64_t *sum, uint64_t amount,
                       const char *things)
{
    if (amount > SONDE_MOST_IMPORTED_COUNTS - *sum)
        sonde_profile_fail(profile, "the %s add up to more than 2^62", things);
    else
        *sum += amount;
}

void sonde_import_event(struct sonde_profile *profile, const struct sonde_event *event)
{
    if (event->count == 0 ||
        !sonde_has_room(profile, profile->imported.count, SONDE_MOST_IMPORTED_EVENTS, "events"))
        return;
    add_to_sum(profile, &profile->imported_counts, event->count, "counts");
    struct model_imported_event kept = {
        .time_ns = event->time_ns,
        .count = event->count,
        .duration_ns = event->duration_ns,
        .command = event->command ? event->command : event->thread->process->name,
        .thread = event->thread->index,
        .stack = event->stack,
        .order = (uint32_t)profile->imported.count,
        .cpu = (uint16_t)event->cpu,
        .type = (uint8_t)event->type,
        .has_duration = event->has_duration,
    };
    if (event->type != SONDE_TYPE_SAMPLE) {
        kept.details =
            sonde_arena_copy(&profile->arena, (const char *)event + DETAILS_OFFSET, DETAILS_SIZE);
    } else if ((kept.amount_count = SONDE_MIN(event->amount_count, profile->weights.count))) {
        kept.details = sonde_arena_copy(&profile->arena, event->amounts,
                                        kept.amount_count * sizeof *event->amounts);
        for (size_t i = 0; i < kept.amount_count; i++)
            add_to_sum(profile, &profile->weights.items[i]->imported, event->amounts[i], "weights");
    }
    SONDE_APPEND(profile->imported, kept);
}

static int compare_times(const void *one, const void *other)
{
    const struct model_imported_event *first = one, *second = other;
    return first->time_ns != second->time_ns ? SONDE_COMPARE(first->time_ns, second->time_ns)
                                             : SONDE_COMPARE(first->order, second->order);
}

void sonde_sort_imported(struct sonde_profile *profile)
{
    for (size_t i = 1; i < profile->imported.count; i++) {
        if (profile->imported.items[i].time_ns < profile->imported.items[i - 1].time_ns) {
            SONDE_SORT(profile->imported, compare_times);
            return;
        }
    }
}

bool sonde_next_imported(struct sonde_profile *profile, struct sonde_event *event)
{
    if (profile->walk.next_imported == profile->imported.count)
        return false;
    const struct model_imported_event *kept =
        &profile->imported.items[profile->walk.next_imported++];
    const struct sonde_profile_thread *thread = &profile->threads.items[kept->thread]->shown;
    *event = (struct sonde_event){
        .type = (enum sonde_type)kept->type,
        .cpu = kept->cpu,
        .time_ns = kept->time_ns,
        .process = thread->process,
        .thread = thread,
        .command = kept->command,
        .stack = kept->stack,
        .count = kept->count,
        .amounts = kept->amount_count ? kept->details : NULL,
        .amount_count = kept->amount_count,
        .has_duration = kept->has_duration,
        .duration_ns = kept->duration_ns,
    };
    if (kept->type != SONDE_TYPE_SAMPLE)
        memcpy((char *)event + DETAILS_OFFSET, kept->details, DETAILS_SIZE);
    return true;
}
