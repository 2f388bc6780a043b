/* Gives each stack its shorter form, once. */
#include "model/hiding.h"

#include "model/weights.h"

enum {
    UNJUDGED,
    SHOWN,
    HIDDEN
};

struct sonde_hiding {
    SONDE_ARRAY(const char *) patterns;
    bool collapses_recursion;
    SONDE_ARRAY(uint8_t) verdicts; /* by function */
    SONDE_ARRAY(uint32_t) stacks;  /* by stack: its shorter form */
    SONDE_ARRAY(uint64_t) amounts; /* of the present event */
};

static void free_hiding(void *object)
{
    struct sonde_hiding *hiding = object;
    free((void *)hiding->patterns.items);
    free(hiding->verdicts.items);
    free(hiding->stacks.items);
    free(hiding->amounts.items);
    free(hiding);
}

void sonde_begin_hiding(struct sonde_profile *profile, const struct sonde_open_options *options)
{
    if (options->hidden_count == 0 && !options->collapses_recursion)
        return;
    struct sonde_hiding *hiding = profile->hiding = sonde_allocate(1, sizeof *hiding);
    sonde_profile_own(profile, hiding, free_hiding);
    hiding->collapses_recursion = options->collapses_recursion;
    for (size_t i = 0; i < options->hidden_count; i++)
        SONDE_APPEND(hiding->patterns,
                     sonde_keep_text(profile, options->hidden[i], strlen(options->hidden[i])));
    SONDE_APPEND(hiding->stacks, 0);
}

bool sonde_is_hidden(struct sonde_profile *profile, const struct sonde_function *function)
{
    struct sonde_hiding *hiding = profile->hiding;
    if (!hiding)
        return false;
    uint8_t *verdict = SONDE_AT(hiding->verdicts, function->index);
    for (size_t i = 0; i < hiding->patterns.count && *verdict == UNJUDGED; i++)
        *verdict = sonde_function_matches(hiding->patterns.items[i], function) ? HIDDEN : UNJUDGED;
    *verdict = SONDE_MAX(*verdict, SHOWN);
    return *verdict == HIDDEN;
}

static const struct sonde_frame *innermost(const struct sonde_profile *profile, uint32_t stack)
{
    return sonde_profile_frame(profile, profile->stacks.items[stack].frame);
}

/* Of a recursion the innermost frame stays, since it has the line that ran. */
static uint32_t shorten(struct sonde_profile *profile, uint32_t id)
{
    struct sonde_stack stack = profile->stacks.items[id];
    const struct sonde_frame *frame = innermost(profile, id);
    uint32_t caller = profile->hiding->stacks.items[stack.caller];
    if (sonde_is_hidden(profile, frame->function))
        return caller;
    if (profile->hiding->collapses_recursion && caller != 0 &&
        innermost(profile, caller)->function == frame->function)
        caller = profile->stacks.items[caller].caller;
    return sonde_push_flagged_frame(profile, caller, frame,
                                    stack.flags & ~(unsigned)SONDE_STACK_IS_UNRESOLVED);
}

/* A hidden function's cost becomes its caller's, but its calls are no calls of that. */
static void forget_calls(struct sonde_profile *profile, struct sonde_event *event)
{
    struct sonde_hiding *hiding = profile->hiding;
    SONDE_RESERVE(hiding->amounts, event->amount_count);
    memcpy(hiding->amounts.items, event->amounts, event->amount_count * sizeof *event->amounts);
    event->amounts = hiding->amounts.items;
    for (size_t i = 0; i < profile->weights.count; i++) {
        const struct sonde_weight *weight = &profile->weights.items[i]->shown;
        if (weight->unit == SONDE_UNIT_CALLS && weight->types & SONDE_TYPE_BIT(event->type) &&
            weight->field < event->amount_count)
            hiding->amounts.items[weight->field] = 0;
    }
}

/* A caller's id is smaller, so taking stacks in order needs one step for each. */
void sonde_hide_frames(struct sonde_profile *profile, struct sonde_event *event)
{
    struct sonde_hiding *hiding = profile->hiding;
    while (hiding->stacks.count <= event->stack) {
        uint32_t shorter = shorten(profile, (uint32_t)hiding->stacks.count);
        SONDE_APPEND(hiding->stacks, shorter);
    }
    if (event->amount_count > 0 && event->stack != 0 &&
        sonde_is_hidden(profile, innermost(profile, event->stack)->function))
        forget_calls(profile, event);
    event->stack = hiding->stacks.items[event->stack];
}
