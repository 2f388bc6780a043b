/* A profile's life, its strings, and access to its tables. */
#include "model/profile.h"

static void *allocate_for_core(void *context, size_t size)
{
    (void)context;
    return sonde_reallocate(NULL, size, 1);
}

static void release_for_core(void *context, void *memory, size_t size)
{
    (void)context, (void)size;
    free(memory);
}

const struct sonde_read_memory sonde_host_memory = {allocate_for_core, release_for_core, NULL};

struct sonde_profile *sonde_profile_new(struct sonde_profile *whole)
{
    struct sonde_profile *profile = sonde_allocate(1, sizeof *profile);
    profile->whole = whole;
    const char *empty = profile->empty = sonde_keep_text(profile, "", 0);
    profile->facts = (struct sonde_facts){
        .architecture = empty,
        .word_size = sizeof(uint64_t),
        .kernel_build_id = empty,
        .mode = empty,
        .cpu_count = 1,
        .recording_count = 1,
        .recording = 1,
        .file_count = 1,
        .blind_spot = empty,
        .sample_counter = empty,
        .ending_cause = empty,
    };
    profile->finder = sonde_finder_new();
    SONDE_APPEND(profile->stacks, (struct sonde_stack){0});
    return profile;
}

void sonde_profile_own(struct sonde_profile *profile, void *object, void (*release)(void *object))
{
    SONDE_APPEND(profile->owned, (struct model_owned){object, release});
}

#define FREE_TABLE(table) (free((table).items), sonde_interner_free(&(table).keys))

void sonde_profile_close(struct sonde_profile *profile)
{
    if (!profile)
        return;
    for (size_t i = profile->owned.count; i-- > 0;)
        profile->owned.items[i].release(profile->owned.items[i].object);
    sonde_reset_tasks(profile);
    sonde_finder_free(profile->finder);
    sonde_input_close(&profile->input);
    FREE_TABLE(profile->mappings);
    FREE_TABLE(profile->descriptions);
    FREE_TABLE(profile->functions);
    FREE_TABLE(profile->frames);
    sonde_map_free(&profile->source_strings);
    sonde_map_free(&profile->first_processes);
    sonde_map_free(&profile->first_threads);
    sonde_map_free(&profile->name_verdicts);
    sonde_map_free(&profile->span_verdicts);
    sonde_map_free(&profile->function_verdicts);
    sonde_buffer_free(&profile->walk.texts);
    sonde_interner_free(&profile->survey.definitions);
    sonde_interner_free(&profile->strings);
    sonde_arena_free(&profile->arena);
    free(profile->owned.items);
    free(profile->warnings.items);
    free(profile->imported.items);
    free(profile->weights.items);
    free(profile->processes.items);
    free(profile->threads.items);
    free(profile->stacks.items);
    free(profile->stack_slots);
    free(profile->listed_frames.items);
    free(profile->stack_verdicts.items);
    free(profile);
}

const char *sonde_keep_text(struct sonde_profile *profile, const void *text, size_t size)
{
    struct sonde_profile *owner = profile->whole ? profile->whole : profile;
    return sonde_intern_text(&owner->strings, text, size ? strnlen(text, size) : 0);
}

const char *sonde_keep_string(struct sonde_profile *profile, uint64_t index)
{
    if (index >= profile->source->string_count)
        return profile->empty;
    uint64_t *kept = sonde_map_at(&profile->source_strings, index);
    if (*kept == 0) {
        struct sonde_slice text = profile->source->string(profile->source, index);
        *kept = (uintptr_t)sonde_keep_text(profile, text.bytes, text.size);
    }
    return (const char *)(uintptr_t)*kept;
}

const char *sonde_keep_hex(struct sonde_profile *profile, struct sonde_slice bytes)
{
    struct sonde_output hex;
    sonde_output_to_memory(&hex);
    for (size_t i = 0; i < bytes.size; i++)
        sonde_put_padded(&hex, bytes.bytes[i], 16, 2, '0');
    const char *kept = sonde_keep_text(profile, hex.buffer.items, hex.buffer.count);
    sonde_output_discard(&hex);
    return kept;
}

const char *sonde_file_name(struct sonde_profile *profile, const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash && slash[1] ? slash + 1 : path;
    return sonde_keep_text(profile, name, strlen(name));
}

const struct sonde_facts *sonde_profile_facts(const struct sonde_profile *profile)
{
    return &profile->facts;
}

struct sonde_finder *sonde_profile_finder(struct sonde_profile *profile)
{
    return profile->finder;
}

void sonde_profile_input(const struct sonde_profile *profile, const uint8_t **bytes, size_t *size)
{
    *bytes = profile->input.bytes;
    *size = profile->input.size;
}

const struct sonde_profile_process *sonde_profile_process(const struct sonde_profile *profile,
                                                          size_t index)
{
    return index < profile->processes.count ? &profile->processes.items[index]->shown : NULL;
}

const struct sonde_profile_thread *sonde_profile_thread(const struct sonde_profile *profile,
                                                        size_t index)
{
    return index < profile->threads.count ? &profile->threads.items[index]->shown : NULL;
}

const struct sonde_profile_mapping *sonde_profile_mapping(const struct sonde_profile *profile,
                                                          size_t index)
{
    return index < profile->mappings.count ? &profile->mappings.items[index]->shown : NULL;
}

const struct sonde_description *sonde_profile_description(const struct sonde_profile *profile,
                                                          size_t index)
{
    return index < profile->descriptions.count ? profile->descriptions.items[index] : NULL;
}

/* 0 if unknown, which sonde_scale() takes as a tick to the nanosecond. */
static uint64_t ticks_per_second(const struct sonde_profile *profile)
{
    return profile->source ? sonde_field(&profile->source->summary, SONDE_SUMMARY_TICKS_PER_SECOND)
                           : 0;
}

uint64_t sonde_profile_ticks_to_ns(const struct sonde_profile *profile, uint64_t ticks)
{
    return sonde_scale(ticks, SONDE_NS_PER_SECOND, ticks_per_second(profile));
}

/* The first tick at or after that time, which undoes the other's rounding down. */
uint64_t sonde_profile_ns_to_ticks(const struct sonde_profile *profile, uint64_t ns)
{
    uint64_t ticks = sonde_scale(ns, ticks_per_second(profile), SONDE_NS_PER_SECOND);
    return ticks + (sonde_profile_ticks_to_ns(profile, ticks) < ns);
}
