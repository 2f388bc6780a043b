/* Tells true callers from other words, and where a stack may begin. */
#include "symbols/internal.h"
#include "unwind/site.h"

/* Whether nothing calls or jumps to it. That cannot be told without symbols, or of a split-off
 * part. */
static bool lacks_references(const struct sonde_site *site, unsigned kinds)
{
    const struct sonde_symbol *symbol = sonde_object_symbol(site->object, site->function);
    return symbol && !symbol->is_part &&
           !(sonde_object_references(site->object, site->function) & kinds);
}

bool sonde_site_may_be_root(const struct sonde_site *site)
{
    return site->is_outermost || site->starts_thread || site->is_main ||
           (!site->leaves_trap && lacks_references(site, SONDE_CALLS));
}

/* A task begins with whatever its starter had in the link register or on the stack. */
static bool is_left_over(const struct sonde_site *callee, const struct sonde_site *caller)
{
    if (!callee || !callee->never_returns || caller->object != callee->object ||
        caller->callee == UINT64_MAX || caller->callee == callee->function)
        return false;
    const struct sonde_symbol *called = sonde_object_symbol(caller->object, caller->callee);
    return called && !strstr(called->raw_name, "@plt") &&
           lacks_references(callee, SONDE_CALLS | SONDE_JUMPS);
}

static enum sonde_caller_verdict judge_unknown_address(const struct sonde_address_space *space,
                                                       const struct sonde_site *callee,
                                                       uint64_t address)
{
    struct sonde_place place;
    if (space->locate(space->context, address - 1, &place))
        return SONDE_CALLER_IS_TRUE; /* a listing has it */
    switch (space->classify ? space->classify(space->context, address) : SONDE_MAY_BE_CODE) {
    case SONDE_IS_CODE:
        return SONDE_CALLER_IS_TRUE;
    case SONDE_IS_SIGNAL_RETURN:
        return SONDE_CALLER_IS_SIGNAL_RETURN;
    case SONDE_MAY_BE_CODE:
        return callee ? SONDE_CALLER_IS_FALSE : SONDE_CALLER_IS_TRUE;
    default:
        return SONDE_CALLER_IS_FALSE;
    }
}

enum sonde_caller_verdict sonde_judge_caller(const struct sonde_address_space *space,
                                             const struct sonde_site *callee, uint64_t address,
                                             const struct sonde_site **caller)
{
    const struct sonde_site *site = *caller = address ? sonde_site_at(space, address, true) : NULL;
    if (!address)
        return SONDE_CALLER_IS_NONE;
    if (!site)
        return judge_unknown_address(space, callee, address);
    if (site->is_signal_frame)
        return SONDE_CALLER_IS_SIGNAL_RETURN;
    if (site->arrival == SONDE_ARRIVAL_IMPOSSIBLE ||
        (callee && site->cpu->machine != callee->cpu->machine))
        return SONDE_CALLER_IS_FALSE;
    return site->arrival == SONDE_ARRIVAL_PLANTED || is_left_over(callee, site)
               ? SONDE_CALLER_IS_NONE
               : SONDE_CALLER_IS_TRUE;
}
