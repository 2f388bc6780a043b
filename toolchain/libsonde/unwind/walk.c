/* Repairs a frame-pointer walk: finds the callers that it missed, and drops what it misread. */
#include "unwind/site.h"

struct repair {
    const struct sonde_walk *walk;
    const struct sonde_address_space *space;
    struct sonde_unwound *result;
    const struct sonde_site *site; /* of the newest frame; NULL in unknown code */
    size_t next_return;
    bool is_called_main; /* the frame before the newest is main */
    bool has_ended;
};

static void end_here(struct repair *repair, bool is_whole)
{
    const struct sonde_site *site = repair->site;
    repair->has_ended = true;
    repair->result->is_broken =
        !is_whole && !repair->is_called_main &&
        !(site && (site->is_outermost || site->starts_thread || site->is_main));
}

static void add_caller(struct repair *repair, uint64_t address)
{
    const struct sonde_site *callee = repair->site;
    address = sonde_cpu_code_address(callee ? callee->cpu : NULL, address);
    const struct sonde_site *site = sonde_site_at(repair->space, address, true);
    if (!address || (site && site->arrival == SONDE_ARRIVAL_IMPOSSIBLE)) {
        end_here(repair, !address);
        return;
    }
    bool is_planted = site && site->arrival == SONDE_ARRIVAL_PLANTED;
    bool is_return = !is_planted && !(site && site->is_signal_frame);
    repair->has_ended = !sonde_unwound_add(repair->result, address, is_return) || is_planted;
    repair->is_called_main = callee && callee->is_main;
    repair->site = site;
}

static const struct sonde_caller_hint *hint_in_slot(const struct sonde_walk *walk, uint64_t slot)
{
    for (size_t i = 0; i < walk->hint_count; i++)
        if (walk->hints[i].slot == slot)
            return &walk->hints[i];
    return NULL;
}

static bool returns_from_here(const struct repair *repair, uint64_t address)
{
    return sonde_site_calls(sonde_site_at(repair->space, address, true), repair->site);
}

static bool walk_returns_from_here(const struct repair *repair)
{
    return repair->walk->return_count && returns_from_here(repair, repair->walk->returns[0]);
}

/* The hint that holds the newest frame's return address, given where its stack pointer was. */
static const struct sonde_caller_hint *find_stacked_caller(const struct repair *repair,
                                                           uint64_t first_slot)
{
    const struct sonde_walk *walk = repair->walk;
    const struct sonde_site *site = repair->site;
    if (site->return_slot != SONDE_NO_SLOT)
        return hint_in_slot(walk, first_slot + site->return_slot);
    for (size_t i = 0; i < walk->hint_count && !site->has_cfi; i++)
        if (walk->hints[i].slot >= first_slot && returns_from_here(repair, walk->hints[i].value))
            return &walk->hints[i];
    return NULL;
}

static bool lacks_frame(const struct repair *repair)
{
    return !repair->has_ended && repair->site && repair->site->frame_pointer != SONDE_FP_OWN;
}

/* Without CFI, code before a late prologue or after an early `pop` looks as if it had a frame. */
static void catch_unseen_epilogue(struct repair *repair, uint64_t *first_slot)
{
    const struct sonde_caller_hint *top = hint_in_slot(repair->walk, 0);
    if (repair->site->has_cfi || lacks_frame(repair) || !top ||
        !returns_from_here(repair, top->value) || walk_returns_from_here(repair))
        return;
    add_caller(repair, top->value);
    *first_slot = 1;
}

/* Each returns whether the frame pointer that the walk began at can be trusted. */
static bool add_stacked_callers(struct repair *repair)
{
    bool is_trusted = true;
    uint64_t first_slot = 0;
    catch_unseen_epilogue(repair, &first_slot);
    while (lacks_frame(repair)) {
        const struct sonde_caller_hint *hint = find_stacked_caller(repair, first_slot);
        if (!hint)
            break;
        is_trusted &= repair->site->frame_pointer == SONDE_FP_CALLERS || hint->slot == first_slot;
        first_slot = (uint64_t)hint->slot + 1;
        add_caller(repair, hint->value);
    }
    return is_trusted;
}

static bool add_linked_caller(struct repair *repair)
{
    const struct sonde_site *site = repair->site;
    if (!site->link_is_return || !repair->walk->hint_count)
        return true;
    /* Where the frame is set up before the link register is saved, the walk read a stale word. */
    if (site->frame_pointer == SONDE_FP_OWN && repair->walk->return_count)
        repair->next_return = 1;
    add_caller(repair, repair->walk->hints[0].value);
    return site->frame_pointer != SONDE_FP_UNTRUSTWORTHY;
}

/* A walk that ran into a bad pointer may have taken any word for its last return address. */
static size_t count_credible_returns(const struct repair *repair)
{
    const struct sonde_walk *walk = repair->walk;
    size_t count = walk->return_count;
    if (walk->end != SONDE_WALK_AT_BAD_POINTER || !repair->site)
        return count;
    struct sonde_place place;
    while (count &&
           !repair->space->locate(repair->space->context, walk->returns[count - 1] - 1, &place))
        count--;
    return count;
}

static void add_walked_callers(struct repair *repair)
{
    const struct sonde_walk *walk = repair->walk;
    size_t count = count_credible_returns(repair);
    while (!repair->has_ended && !lacks_frame(repair) && repair->next_return < count) {
        if (repair->is_called_main && !repair->site)
            break;
        add_caller(repair, walk->returns[repair->next_return++]);
    }
    if (repair->has_ended)
        return;
    bool is_spent = repair->next_return == walk->return_count;
    if (lacks_frame(repair)) /* which is as it should be in an entry stub */
        end_here(repair, is_spent && (walk->end == SONDE_WALK_AT_INTERRUPT ||
                                      (walk->end == SONDE_WALK_AT_ROOT && !repair->site->has_cfi)));
    else if (is_spent && walk->end == SONDE_WALK_AT_LIMIT)
        repair->result->is_cut = true;
    else
        end_here(repair, walk->end != SONDE_WALK_AT_BAD_POINTER);
}

void sonde_unwind_walk(const struct sonde_walk *walk, const struct sonde_address_space *space,
                       struct sonde_unwound *result)
{
    const struct sonde_caller_hint *top = hint_in_slot(walk, 0);
    uint64_t pc = sonde_innermost_address(space, walk->pc, top ? top->value : 0);
    struct repair repair = {
        .walk = walk, .space = space, .result = result, .site = sonde_site_at(space, pc, false)};
    *result = (struct sonde_unwound){.frames = result->frames, .capacity = result->capacity};
    sonde_unwound_add(result, pc, false);
    if (repair.site && !repair.site->is_outermost) {
        bool is_trusted = repair.site->cpu->has_link_register ? add_linked_caller(&repair)
                                                              : add_stacked_callers(&repair);
        /* A walk that starts with a call to the right function did start at the right frame. */
        if (!is_trusted && !repair.has_ended && !(repair.site && walk_returns_from_here(&repair)))
            end_here(&repair, false);
    }
    add_walked_callers(&repair);
}
