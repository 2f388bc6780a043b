/* Repairs a frame-pointer walk: finds the callers that it missed, and drops what it misread. */
#include "unwind/traps.h"

struct repair {
    struct sonde_walk walk; /* what is left of it, from the latest exact pc on */
    const struct sonde_address_space *space;
    struct sonde_unwound *result;
    const struct sonde_site *site; /* of the newest frame; NULL in unknown code */
    size_t next_return;
    bool is_called_main; /* the frame before the newest is main */
    bool began_in_leaf;  /* whose frame record the recorder may have misread */
    bool has_ended, is_at_signal, has_crossed_signal;
    struct sonde_caller_hint signal_hint;
};

static void end_whole(struct repair *repair)
{
    repair->has_ended = true;
}

static void end_broken(struct repair *repair, enum sonde_break cause)
{
    const struct sonde_site *site = repair->site;
    repair->has_ended = true;
    /* Code with no rules was only taken to keep a frame pointer. */
    repair->result->cause = cause == SONDE_BREAKS_AT_BAD_WORD && site && !site->has_cfi
                                ? SONDE_BREAKS_WITHOUT_FRAME_POINTER
                                : cause;
    repair->result->is_broken =
        !repair->is_called_main &&
        !(site && (site->is_outermost || site->starts_thread || site->is_main));
}

/* For when the newest frame's own return address was read, and is none. */
static void end_at_bad_word(struct repair *repair)
{
    bool is_doubtful = repair->began_in_leaf && repair->next_return == 1 && repair->site &&
                       !repair->site->never_returns;
    if (repair->site && !is_doubtful && sonde_site_may_be_root(repair->site))
        end_whole(repair);
    else
        end_broken(repair, repair->site ? SONDE_BREAKS_AT_BAD_WORD : SONDE_BREAKS_WITHOUT_BINARY);
}

static void add_caller(struct repair *repair, uint64_t address)
{
    const struct sonde_site *callee = repair->site, *site;
    if (sonde_is_exception_return(callee ? callee->cpu : NULL, address)) {
        end_broken(repair, SONDE_BREAKS_AT_TRAP);
        return;
    }
    address = sonde_cpu_code_address(callee ? callee->cpu : NULL, address);
    enum sonde_caller_verdict verdict = sonde_judge_caller(repair->space, callee, address, &site);
    repair->is_at_signal = verdict == SONDE_CALLER_IS_SIGNAL_RETURN;
    if (verdict == SONDE_CALLER_IS_NONE) {
        end_whole(repair);
    } else if (verdict == SONDE_CALLER_IS_FALSE) {
        end_at_bad_word(repair);
    } else {
        repair->has_ended = !sonde_unwound_add(repair->result, address, !repair->is_at_signal);
        repair->is_called_main = callee && callee->is_main;
        repair->site = site;
    }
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
    return repair->walk.return_count && returns_from_here(repair, repair->walk.returns[0]);
}

/* The hint that holds the newest frame's return address, given where its stack pointer was. */
static const struct sonde_caller_hint *find_stacked_caller(const struct repair *repair,
                                                           uint64_t first_slot)
{
    const struct sonde_walk *walk = &repair->walk;
    const struct sonde_site *site = repair->site;
    if (site->return_slot != SONDE_NO_SLOT)
        return hint_in_slot(walk, first_slot + site->return_slot);
    for (size_t i = 0; i < walk->hint_count && !site->has_cfi; i++)
        if (walk->hints[i].slot >= first_slot && returns_from_here(repair, walk->hints[i].value))
            return &walk->hints[i];
    return NULL;
}

/* Beyond a trap's stub, the chain holds the callers of the interrupted function, but not that. */
static bool is_at_trap(const struct repair *repair)
{
    return repair->is_at_signal ||
           (repair->site && repair->site->leaves_trap && !repair->site->starts_thread);
}

static bool lacks_frame(const struct repair *repair)
{
    return !repair->has_ended && !is_at_trap(repair) && repair->site &&
           repair->site->frame_pointer != SONDE_FP_OWN;
}

/* Without CFI, code before a late prologue or after an early `pop` looks as if it had a frame. */
static void catch_unseen_epilogue(struct repair *repair, uint64_t *first_slot)
{
    const struct sonde_caller_hint *top = hint_in_slot(&repair->walk, 0);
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
    if (!site->link_is_return || !repair->walk.hint_count)
        return true;
    /* Where the frame is set up before the link register is saved, the walk read a stale word. */
    if (site->frame_pointer == SONDE_FP_OWN && repair->walk.return_count)
        repair->next_return = 1;
    add_caller(repair, repair->walk.hints[0].value);
    return site->frame_pointer != SONDE_FP_UNTRUSTWORTHY;
}

/* The stack is whole if the trap came from user mode, or if the next run tells where it came from.
 * Either way the chain holds no further frame of this code. */
static void end_at_trap(struct repair *repair)
{
    const struct sonde_walk *walk = &repair->walk;
    bool is_spent = repair->next_return == walk->return_count;
    bool goes_on =
        !is_spent && sonde_site_at(repair->space, walk->returns[repair->next_return], true);
    if (!repair->is_at_signal && !goes_on && walk->end != SONDE_WALK_AT_LIMIT)
        end_whole(repair);
    else
        end_broken(repair, SONDE_BREAKS_AT_TRAP);
}

/* Hand-written code that nothing calls and that never returns is where a stack begins. */
static void end_without_frame(struct repair *repair)
{
    const struct sonde_walk *walk = &repair->walk;
    const struct sonde_site *site = repair->site;
    bool is_spent = repair->next_return == walk->return_count;
    if ((is_spent && (walk->end == SONDE_WALK_AT_INTERRUPT ||
                      (walk->end == SONDE_WALK_AT_ROOT && !site->has_cfi))) ||
        (site->never_returns &&
         (is_spent || !sonde_site_at(repair->space, walk->returns[repair->next_return], true)) &&
         sonde_site_may_be_root(site)))
        end_whole(repair);
    else
        end_broken(repair, site->changes_stack ? SONDE_BREAKS_AT_OTHER_STACK
                                               : SONDE_BREAKS_WITHOUT_FRAME_POINTER);
}

/* A kernel may put three frame records into a signal's frame. They hold the handler's return
 * address once more, the interrupted pc, and that code's link register or the top of its stack. */
static bool cross_signal(struct repair *repair)
{
    enum {
        RECORDS = 3
    };
    struct sonde_walk *walk = &repair->walk;
    if (!repair->is_at_signal || walk->return_count - repair->next_return < RECORDS)
        return false;
    const uint64_t *records = walk->returns + repair->next_return;
    if (records[0] != repair->result->frames[repair->result->count - 1].address)
        return false;
    repair->signal_hint = (struct sonde_caller_hint){records[2], 0};
    *walk = (struct sonde_walk){records[1],
                                &repair->signal_hint,
                                1,
                                records + RECORDS,
                                walk->return_count - repair->next_return - RECORDS,
                                walk->end};
    repair->next_return = 0;
    repair->has_crossed_signal = true;
    repair->is_at_signal = repair->is_called_main = false;
    return true;
}

/* Returns true if the walk goes on from an exact pc. */
static bool add_walked_callers(struct repair *repair)
{
    const struct sonde_walk *walk = &repair->walk;
    while (!repair->has_ended && !lacks_frame(repair) && !is_at_trap(repair) &&
           repair->next_return < walk->return_count && (repair->site || !repair->is_called_main))
        add_caller(repair, walk->returns[repair->next_return++]);
    if (repair->has_ended)
        return false;
    if (cross_signal(repair))
        return true;
    /* A walk only goes upwards, so it cannot leave a signal's stack for one that lies below. */
    bool is_at_lower_stack = repair->has_crossed_signal && walk->return_count == 0;
    if (is_at_trap(repair))
        end_at_trap(repair);
    else if (lacks_frame(repair))
        end_without_frame(repair);
    else if (repair->next_return == walk->return_count && walk->end == SONDE_WALK_AT_LIMIT)
        repair->result->is_cut = true;
    else if (walk->end == SONDE_WALK_AT_BAD_POINTER && repair->site && !repair->site->never_returns)
        end_broken(repair,
                   is_at_lower_stack ? SONDE_BREAKS_AT_OTHER_STACK : SONDE_BREAKS_AT_BAD_WORD);
    else if (walk->end == SONDE_WALK_AT_BAD_POINTER)
        end_at_bad_word(repair);
    return false;
}

/* Adds the frame of an exact pc, and the callers that its hints give. */
static void add_innermost(struct repair *repair)
{
    const struct sonde_caller_hint *top = hint_in_slot(&repair->walk, 0);
    uint64_t pc = sonde_innermost_address(repair->space, repair->walk.pc, top ? top->value : 0);
    const struct sonde_site *site = repair->site = sonde_site_at(repair->space, pc, false);
    repair->has_ended = !sonde_unwound_add(repair->result, pc, false);
    repair->began_in_leaf = site && site->frame_pointer == SONDE_FP_OWN_OF_LEAF;
    if (!site || site->is_outermost || repair->has_ended || is_at_trap(repair))
        return;
    bool is_trusted =
        site->cpu->has_link_register ? add_linked_caller(repair) : add_stacked_callers(repair);
    /* A walk that starts with a call to the right function did start at the right frame. */
    if (!is_trusted && !repair->has_ended && !(repair->site && walk_returns_from_here(repair)))
        end_broken(repair, SONDE_BREAKS_WITHOUT_FRAME_POINTER);
}

void sonde_unwind_walk(const struct sonde_walk *walk, const struct sonde_address_space *space,
                       struct sonde_unwound *result)
{
    struct repair repair = {.walk = *walk, .space = space, .result = result};
    *result = (struct sonde_unwound){.frames = result->frames, .capacity = result->capacity};
    do
        add_innermost(&repair);
    while (add_walked_callers(&repair));
}
