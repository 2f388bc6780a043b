/* Turns a record's raw stack into a true one, and remembers the outcome for its next occurrence. */
#include "cpu/cpu.h"
#include "model/breaks.h"
#include "model/profile.h"

enum {
    /* Repair adds the callers that a walk skipped, so a stack may grow. */
    MOST_FRAMES = 2 * SONDE_MAX_DEPTH,
    RECENT_FRAMES = 4096,
    /* Indexes into a fingerprint's multipliers. */
    FIRST_HINT_PLACE = 3,
    FIRST_CALLER_PLACE = FIRST_HINT_PLACE + SONDE_HINT_SLOTS + 1,
};

struct recent_frame {
    uint64_t layout, address;
    const struct sonde_frame *frame;
};

struct sonde_repairs {
    struct sonde_map known; /* from a raw part's fingerprint to its break's number and its stack */
    SONDE_ARRAY(struct sonde_stack_break) breaks;
    struct sonde_map break_numbers; /* by function and cause: from 1 */
    uint64_t multipliers[FIRST_CALLER_PLACE + SONDE_MAX_DEPTH];
    struct recent_frame recent[RECENT_FRAMES];
    struct sonde_recent_site recent_sites[2][SONDE_RECENT_SITES]; /* the user's, the kernel's */
    const struct sonde_cpu *cpu;

    /* The part in hand. */
    struct model_site site;
    struct sonde_unwound_frame frames[MOST_FRAMES];
    size_t count;
    unsigned flags;
    uint32_t break_number; /* 0 if it is not broken */
    uint64_t returns[SONDE_MAX_DEPTH];
};

static void free_repairs(void *memory)
{
    struct sonde_repairs *repairs = memory;
    sonde_map_free(&repairs->known);
    sonde_map_free(&repairs->break_numbers);
    free(repairs->breaks.items);
    free(repairs);
}

static struct sonde_repairs *new_repairs(void)
{
    struct sonde_repairs *repairs = sonde_allocate(1, sizeof *repairs);
    for (size_t i = 0; i < SONDE_COUNT(repairs->multipliers); i++)
        repairs->multipliers[i] =
            sonde_hash_number(sonde_hash_number(sonde_hash_number(i + 1))) | 1;
    return repairs;
}

static inline uint64_t weigh_words(const uint64_t *words, size_t count, const uint64_t *multipliers)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (words[i] ^ words[i] >> 32) * multipliers[i];
    return sum;
}

/* Stands for the part, so that raw stacks need not be kept: each word times a random number for its
 * place. Among a million distinct parts, two share a sum in about one recording of ten million. */
static uint64_t fingerprint(const struct sonde_repairs *repairs, const struct sonde_raw_part *part,
                            uint32_t outer, unsigned which)
{
    const uint64_t *multipliers = repairs->multipliers;
    uint64_t shape = part->caller_count << 16 | which << 12 | part->end << 8 | part->hint_mask;
    uint64_t sum = repairs->site.layout + outer * multipliers[0] + shape * multipliers[1] +
                   weigh_words(&part->pc, 1, multipliers + 2) +
                   weigh_words(part->callers, part->caller_count, multipliers + FIRST_CALLER_PLACE);
    for (unsigned mask = part->hint_mask, i = 0; mask != 0; mask &= mask - 1, i++)
        sum += weigh_words(&part->hints[i], 1, multipliers + FIRST_HINT_PLACE + i);
    return sum;
}

static bool locate(void *site, uint64_t address, struct sonde_place *place)
{
    return sonde_locate(site, address, place);
}

static bool locate_nothing(void *site, uint64_t address, struct sonde_place *place)
{
    (void)site, (void)address, (void)place;
    return false;
}

/* The reference kernel's [vdso] holds only the return from a signal, at its start. */
static enum sonde_address_kind classify(void *context, uint64_t address)
{
    const struct model_site *site = context;
    const struct model_mapping *mapping = sonde_space_find(site->space, address);
    if (mapping && mapping->is_code && address == mapping->shown.start &&
        strcmp(mapping->shown.name, "[vdso]") == 0)
        return SONDE_IS_SIGNAL_RETURN;
    mapping = sonde_space_find(site->space, address - 1);
    if (mapping && mapping->is_code)
        return mapping->object ? SONDE_IS_NO_CODE : SONDE_IS_CODE;
    bool knows_all_code =
        !site->is_kernel && site->profile->maps_programs && !site->space->is_doubtful;
    return knows_all_code ? SONDE_IS_NO_CODE : SONDE_MAY_BE_CODE;
}

static struct sonde_address_space space_of(struct sonde_repairs *repairs)
{
    return (struct sonde_address_space){locate,
                                        &repairs->site,
                                        classify,
                                        repairs->cpu,
                                        repairs->recent_sites[repairs->site.is_kernel],
                                        2 * repairs->site.layout};
}

static struct sonde_unwound room_left(struct sonde_repairs *repairs)
{
    return (struct sonde_unwound){.frames = repairs->frames + repairs->count,
                                  .capacity = MOST_FRAMES - repairs->count};
}

static void note_break(struct sonde_repairs *repairs, const struct sonde_unwound *unwound)
{
    struct sonde_unwound_frame last = unwound->frames[unwound->count - 1];
    const struct sonde_function *function =
        sonde_frame_at(&repairs->site, last.address, last.is_return)->function;
    uint64_t *number =
        sonde_map_at(&repairs->break_numbers, sonde_key_pair(function->index, unwound->cause));
    if (!*number) {
        SONDE_APPEND(repairs->breaks, (struct sonde_stack_break){unwound->cause, function, 0});
        *number = repairs->breaks.count;
    }
    repairs->break_number = (uint32_t)*number;
}

static uint32_t count_break(struct sonde_repairs *repairs, uint64_t number_and_stack)
{
    if (number_and_stack >> 32)
        repairs->breaks.items[(number_and_stack >> 32) - 1].count++;
    return (uint32_t)number_and_stack;
}

const struct sonde_stack_break *sonde_commonest_break(const struct sonde_profile *profile)
{
    const struct sonde_repairs *repairs = profile->repairs;
    const struct sonde_stack_break *best = NULL;
    uint64_t counts[SONDE_BREAK_COUNT] = {0};
    for (size_t i = 0; repairs && i < repairs->breaks.count; i++)
        counts[repairs->breaks.items[i].cause] += repairs->breaks.items[i].count;
    for (size_t i = 0; repairs && i < repairs->breaks.count; i++) {
        const struct sonde_stack_break *next = &repairs->breaks.items[i];
        if (!best || (next->cause == best->cause ? next->count > best->count
                                                 : counts[next->cause] > counts[best->cause]))
            best = next;
    }
    return best;
}

static void keep(struct sonde_repairs *repairs, const struct sonde_unwound *unwound)
{
    if (unwound->is_broken && unwound->count > 0)
        note_break(repairs, unwound);
    repairs->count += unwound->count;
    repairs->flags |= (unwound->is_cut ? SONDE_STACK_IS_CUT : 0) |
                      (unwound->is_broken ? SONDE_STACK_IS_BROKEN : 0);
}

static void unwind_run(struct sonde_repairs *repairs, const struct sonde_raw_run *run,
                       enum sonde_walk_end end)
{
    struct sonde_caller_hint hints[SONDE_HINT_SLOTS + 1];
    struct sonde_walk walk = {
        .pc = run->pc, .hints = hints, .returns = repairs->returns, .end = end};
    for (unsigned slot = 0; slot <= SONDE_HINT_SLOTS; slot++) {
        if (!(run->hint_mask >> slot & 1))
            continue;
        /* The unwinder takes the link register as slot 0. */
        hints[walk.hint_count] =
            (struct sonde_caller_hint){run->hints[walk.hint_count], slot % SONDE_HINT_SLOTS};
        walk.hint_count++;
    }
    if (run->hint_mask & SONDE_HINT_LINK) {
        walk.hints += walk.hint_count - 1;
        walk.hint_count = 1;
    }
    for (uint32_t i = run->caller_count; i-- > 0;)
        repairs->returns[walk.return_count++] = run->callers[i];
    /* Exact stacks and other kernels' dumps have no hints, so to repair their stacks could only
     * shorten them. */
    const struct sonde_profile *profile = repairs->site.profile;
    bool has_hints =
        profile->facts.format_version > 0 &&
        !(sonde_field(&profile->source->summary, SONDE_DESCRIBE_FLAGS) & SONDE_HAS_EXACT_STACKS);
    struct sonde_address_space space =
        has_hints ? space_of(repairs) : (struct sonde_address_space){.locate = locate_nothing};
    struct sonde_unwound unwound = room_left(repairs);
    sonde_unwind_walk(&walk, &space, &unwound);
    keep(repairs, &unwound);
}

static void unwind_walked(struct sonde_repairs *repairs, const struct sonde_record *record,
                          unsigned which)
{
    const struct sonde_raw_part *part = record->parts[which];
    unsigned word_size = repairs->site.profile->facts.word_size;
    enum sonde_walk_end end = part->end & SONDE_WALK_CUT ? SONDE_WALK_AT_LIMIT
                              : part->end                ? SONDE_WALK_AT_BAD_POINTER
                              : which == SONDE_KERNEL_PART && record->parts[SONDE_USER_PART]
                                  ? SONDE_WALK_AT_INTERRUPT
                                  : SONDE_WALK_AT_ROOT;
    struct sonde_raw_run run;
    sonde_first_run(record, which, word_size, &run);
    do
        unwind_run(repairs, &run, run.outside > 0 ? SONDE_WALK_AT_INTERRUPT : end);
    while (repairs->count < MOST_FRAMES && sonde_next_run(part, word_size, &run));
}

static void unwind_copied(struct sonde_repairs *repairs, const struct sonde_raw_part *part)
{
    uint64_t registers[SONDE_SNAPSHOT_REGISTERS] = {0};
    struct sonde_slice packed = part->registers;
    for (unsigned i = 0; i < SONDE_SNAPSHOT_REGISTERS; i++)
        if (part->register_mask >> i & 1)
            sonde_take_varint(&packed, &registers[i]);
    struct sonde_snapshot snapshot = {
        .pc = part->pc,
        .registers = registers,
        .valid_registers = part->register_mask,
        .stack = part->copy.bytes,
        .stack_size = part->copy.size,
        .stack_goes_on = part->end & SONDE_WALK_CUT,
    };
    struct sonde_unwound unwound = room_left(repairs);
    unsigned depth = repairs->site.profile->facts.depth;
    if (depth > 0 && depth < unwound.capacity)
        unwound.capacity = depth;
    struct sonde_address_space space = space_of(repairs);
    sonde_unwind_snapshot(&snapshot, &space, &unwound);
    keep(repairs, &unwound);
}

static const struct sonde_frame *frame_for(struct sonde_repairs *repairs,
                                           struct sonde_unwound_frame unwound)
{
    const struct model_site *site = &repairs->site;
    struct recent_frame *recent =
        &repairs->recent[sonde_hash_number(unwound.address) % RECENT_FRAMES];
    if (!recent->frame || recent->address != unwound.address || recent->layout != site->layout ||
        recent->frame->is_return != unwound.is_return ||
        recent->frame->is_kernel != site->is_kernel)
        *recent = (struct recent_frame){site->layout, unwound.address,
                                        sonde_frame_at(site, unwound.address, unwound.is_return)};
    return recent->frame;
}

/* A function that calls a part that the compiler split off is one frame, and no recursion. */
static bool calls_own_part(const struct sonde_profile *profile, const struct sonde_frame *caller,
                           const struct sonde_frame *callee)
{
    return callee && callee->function == caller->function &&
           profile->frames.items[callee->index]->is_in_part &&
           !profile->frames.items[caller->index]->is_in_part;
}

/* The stack with this part of the record's inside `outer`. */
static uint32_t push_part(struct sonde_repairs *repairs, const struct sonde_record *record,
                          unsigned which, uint32_t outer)
{
    const struct sonde_raw_part *part = record->parts[which];
    uint64_t key = fingerprint(repairs, part, outer, which);
    const uint64_t *known = part->is_copied ? NULL : sonde_map_find(&repairs->known, key);
    if (known)
        return count_break(repairs, *known);

    repairs->count = 0;
    repairs->flags = repairs->break_number = 0;
    if (part->is_copied)
        unwind_copied(repairs, part);
    else
        unwind_walked(repairs, record, which);
    uint32_t stack = outer;
    const struct sonde_frame *caller = NULL;
    for (size_t i = repairs->count + 1; i-- > 0;) {
        const struct sonde_frame *callee = i ? frame_for(repairs, repairs->frames[i - 1]) : NULL;
        if (caller && !calls_own_part(repairs->site.profile, caller, callee))
            stack = sonde_push_flagged_frame(repairs->site.profile, stack, caller, repairs->flags);
        caller = callee;
    }
    uint64_t outcome = sonde_key_pair(repairs->break_number, stack);
    if (!part->is_copied)
        *sonde_map_at(&repairs->known, key) = outcome;
    return count_break(repairs, outcome);
}

uint32_t sonde_repair_stack(struct sonde_profile *profile, struct model_process *process,
                            const struct sonde_record *record)
{
    if (!profile->repairs) {
        profile->repairs = new_repairs();
        profile->repairs->cpu = sonde_cpu_named(profile->facts.architecture);
        sonde_profile_own(profile, profile->repairs, free_repairs);
    }
    uint32_t stack = 0;
    for (unsigned which = SONDE_PARTS; which-- > 0;) {
        bool is_kernel = which == SONDE_KERNEL_PART;
        if (!record->parts[which])
            continue;
        profile->repairs->site = sonde_site_of(profile, is_kernel ? NULL : process);
        stack = push_part(profile->repairs, record, which, stack);
    }
    return stack;
}
