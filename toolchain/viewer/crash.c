/* How the run ended, and where each CPU and thread then was: what `report --crash` prints. */
#include "model/crash.h"
#include "model/model.h"
#include "viewer/data.h"

/* More than any weight gives, so that the page holds the code that failed. */
static const double CRASH_HEAT = 100;

static uint32_t stack_of(struct page_data *data, const struct sonde_last_stack *last, bool is_cause)
{
    uint32_t stack = 0;
    for (size_t i = last->frames.count; i-- > 0;) {
        stack = sonde_profile_push_frame(data->profile, stack, last->frames.items[i]);
        if (is_cause)
            *SONDE_AT(data->stack_heat, stack) += CRASH_HEAT;
    }
    return stack;
}

void add_crash(struct page_data *data)
{
    bool is_crash = data->facts->ending >= SONDE_ENDING_PANIC;
    if (!is_crash && data->facts->ending != SONDE_ENDING_TIMEOUT &&
        data->facts->ending != SONDE_ENDING_RESET)
        return;
    char *ending = sonde_describe_ending(data->facts);
    data_text_member(data, "ending", ending);
    data_flag_member(data, "hasCrashed", is_crash);
    free(ending);

    struct sonde_crash crash = sonde_read_crash(data->profile);
    struct table *stacks = data_table(data, "lastStacks"), *events = data_table(data, "lastEvents");
    TABLE_COLUMNS(stacks, "role", "cpu", "thread", "note", "isCut", "isBroken", "stack");
    for (size_t i = 0; i < crash.stacks.count; i++) {
        const struct sonde_last_stack *last = &crash.stacks.items[i];
        bool is_cause = last->role == SONDE_LAST_OF_CPU || last->role == SONDE_LAST_OF_FAULT;
        TABLE_ROW(stacks, last->role, last->cpu,
                  last->thread ? last->thread->index : data->thread_count,
                  data_string(data, last->note), last->is_cut, last->is_broken,
                  data_stack(data, stack_of(data, last, is_cause)));
    }
    TABLE_COLUMNS(events, "time", "cpu", "name", "fields", "stack");
    for (size_t i = 0; i < crash.events.count; i++) {
        const struct sonde_last_event *last = &crash.events.items[i];
        uint32_t stack = last->frame ? sonde_profile_push_frame(data->profile, 0, last->frame) : 0;
        TABLE_ROW(events, data_time(data, last->time_ns), last->cpu, data_string(data, last->type),
                  data_string(data, last->fields), data_stack(data, stack));
    }
    sonde_crash_free(&crash);
}
