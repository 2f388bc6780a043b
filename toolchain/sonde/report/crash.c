/* --crash: how the run ended, and where each CPU and thread then was. */
#include "model/crash.h"
#include "base/text.h"
#include "sonde/report/report.h"

#include <ctype.h>
#include <inttypes.h>

enum {
    NAME_WIDTH = 28,
    LONGEST_CYCLE = 8,
    /* Straight after a run, what matters is to fit a screen. */
    TOP_FRAMES = 8,
    BRIEF_FRAMES = 24,
    BRIEF_THREADS = 12,
    BRIEF_WAITING_FRAMES = 8,
};

struct telling {
    struct sonde_profile *profile;
    struct sonde_output *output;
    struct sonde_crash crash;
    bool is_brief;
};

/* A file's name with the folder that it is in. */
static const char *short_path(const char *path)
{
    const char *name = sonde_base_name(path), *start = name > path ? name - 1 : path;
    while (start > path && start[-1] != '/')
        start--;
    return start;
}

static void put_source(struct sonde_output *output, const struct sonde_line *line)
{
    sonde_put_printable(output, short_path(line->file));
    sonde_put_format(output, ":%u", line->line);
}

/* A frame's source, without the hook of Sonde's that was inlined there. */
static size_t lines_of(const struct telling *telling, const struct sonde_frame *frame,
                       const struct sonde_line **lines)
{
    size_t count = sonde_profile_lines(telling->profile, frame, lines);
    for (; count > 1 && sonde_starts_with((*lines)->function->name, "sonde_"); count--)
        ++*lines;
    return count;
}

/* The innermost function at a frame, with its line, on the line that is open. */
static void put_place(const struct telling *telling, const struct sonde_frame *frame)
{
    const struct sonde_line *lines;
    lines_of(telling, frame, &lines);
    sonde_put_printable(telling->output, lines->function->label);
    if (lines->line) {
        sonde_put(telling->output, " (");
        put_source(telling->output, lines);
        sonde_put_char(telling->output, ')');
    }
}

static void put_frame(const struct telling *telling, const struct sonde_frame *frame, bool is_outer)
{
    struct sonde_output *output = telling->output;
    const struct sonde_line *lines;
    if (is_outer && !frame->is_return)
        sonde_put(output, "  -- a trap --\n");
    for (size_t i = 0, count = lines_of(telling, frame, &lines); i < count; i++) {
        const struct sonde_function *function = lines[i].function;
        int padding = SONDE_MAX(0, NAME_WIDTH - (int)strlen(function->label));
        sonde_put(output, "  ");
        sonde_put_printable(output, function->label);
        if (function->is_resolved)
            sonde_put_format(output, "%*s ", padding, "");
        if (lines[i].line)
            put_source(output, &lines[i]);
        if (i + 1 < count)
            sonde_put(output, ", inlined");
        else if (function->is_resolved && (!frame->is_return || !lines[i].line))
            sonde_put_format(output, "%s0x%" PRIx64, lines[i].line ? ", at " : "", frame->address);
        sonde_put_char(output, '\n');
    }
}

/* How often the `length` frames from `first` on come again straight after themselves. */
static size_t count_repeats(const struct sonde_last_stack *stack, size_t first, size_t length)
{
    size_t end = first + length;
    while (end < stack->frames.count &&
           stack->frames.items[end] == stack->frames.items[end - length])
        end++;
    return (end - first) / length - 1;
}

static void put_frames(const struct telling *telling, const struct sonde_last_stack *stack,
                       size_t most)
{
    size_t at = 0, count = stack->frames.count;
    for (size_t shown = 0; at < count && (!telling->is_brief || shown < most);) {
        size_t length = 1;
        while (length <= LONGEST_CYCLE && count_repeats(stack, at, length) < 2)
            length++;
        size_t repeats = length <= LONGEST_CYCLE ? count_repeats(stack, at, length) : 0;
        length = repeats ? length : 1;
        for (size_t i = 0; i < length; i++)
            put_frame(telling, stack->frames.items[at + i], at + i > 0);
        if (repeats)
            sonde_put_format(telling->output, "  (the last %zu frame%s %zu more times)\n", length,
                             sonde_plural(length), repeats);
        shown += length;
        at += length * (1 + repeats);
    }
    if (at < count)
        sonde_put_format(telling->output, "  (%zu more, which `sonde report --crash` lists)\n",
                         count - at);
    else if (stack->is_cut || stack->is_broken)
        sonde_put(telling->output,
                  stack->is_cut ? "  (the stack goes on)\n" : "  (its callers are unknown)\n");
}

static void put_heading(struct sonde_output *output, const struct sonde_last_stack *stack)
{
    const struct sonde_profile_thread *thread = stack->thread;
    if (stack->role == SONDE_LAST_OF_CPU)
        sonde_put_format(output, "\nCPU %u", stack->cpu);
    else if (thread)
        sonde_put_format(output, "\nThread %" PRId64 "%s", thread->tid, *thread->name ? ", " : "");
    else
        sonde_put(output, "\nA waiting thread");
    sonde_put_printable(output, thread ? thread->name : "");
    sonde_put(output, *stack->note ? ", " : "");
    sonde_put_printable(output, stack->note);
    sonde_put(output, ":\n");
}

static void put_stacks(const struct telling *telling, enum sonde_last_role role, size_t most_frames)
{
    size_t count = 0,
           most = telling->is_brief && role == SONDE_LAST_OF_THREAD ? BRIEF_THREADS : SIZE_MAX;
    for (size_t i = 0; i < telling->crash.stacks.count; i++) {
        const struct sonde_last_stack *stack = &telling->crash.stacks.items[i];
        if (stack->role != role || ++count > most)
            continue;
        put_heading(telling->output, stack);
        put_frames(telling, stack, most_frames);
    }
    if (count > most)
        sonde_put_format(telling->output,
                         "\n(%zu more threads, which `sonde report --crash` lists)\n",
                         count - most);
}

/* A fault has the frame where it was taken. A call or trap has where it led, and then that. */
static void put_step(const struct telling *telling, const struct sonde_last_stack *step)
{
    struct sonde_output *output = telling->output;
    bool is_fault = step->role == SONDE_LAST_OF_FAULT;
    sonde_put(output, "  ");
    sonde_put_printable(output, *step->note                     ? step->note
                                : step->role == SONDE_LAST_CALL ? "call"
                                                                : "trap");
    for (size_t i = 0; i < SONDE_MIN(step->frames.count, 2); i++) {
        sonde_put(output, is_fault ? ", in " : i == 0 ? " to " : ", from ");
        if (is_fault)
            put_place(telling, step->frames.items[i]);
        else
            sonde_put_printable(output, step->frames.items[i]->function->label);
    }
    sonde_put_char(output, '\n');
}

static void put_steps(const struct telling *telling, const char *title, bool wants_faults)
{
    for (size_t i = 0; i < telling->crash.stacks.count; i++) {
        const struct sonde_last_stack *step = &telling->crash.stacks.items[i];
        if (wants_faults ? step->role != SONDE_LAST_OF_FAULT
                         : step->role != SONDE_LAST_CALL && step->role != SONDE_LAST_TRAP)
            continue;
        sonde_put(telling->output, title);
        title = "";
        put_step(telling, step);
    }
}

static void put_events(const struct telling *telling)
{
    struct sonde_output *output = telling->output;
    const struct sonde_facts *facts = sonde_profile_facts(telling->profile);
    for (size_t i = 0; i < telling->crash.events.count; i++) {
        const struct sonde_last_event *event = &telling->crash.events.items[i];
        sonde_put_format(output, "%s  %9s  %s%s", i ? "" : "\nThe last events, oldest first:\n",
                         sonde_time_figure(event->time_ns - facts->start_ns).text, event->type,
                         *event->fields ? " " : "");
        sonde_put_printable(output, event->fields);
        if (event->frame) {
            sonde_put(output, ", in ");
            put_place(telling, event->frame);
        }
        if (facts->cpu_count > 1)
            sonde_put_format(output, ", on CPU %u", event->cpu);
        sonde_put_char(output, '\n');
    }
}

/* Whether the top of the first backtrace shows where every fault was taken. */
static bool shows_all_faults(const struct sonde_crash *crash)
{
    const struct sonde_last_stack *end = crash->stacks.items + crash->stacks.count,
                                  *first = crash->stacks.items;
    while (first < end && first->role != SONDE_LAST_OF_CPU)
        first++;
    for (const struct sonde_last_stack *fault = crash->stacks.items; fault < end; fault++) {
        bool is_shown = fault->role != SONDE_LAST_OF_FAULT || fault->frames.count == 0;
        for (size_t i = 0;
             !is_shown && first < end && i < SONDE_MIN(first->frames.count, TOP_FRAMES); i++)
            is_shown = first->frames.items[i] == fault->frames.items[0];
        if (!is_shown)
            return false;
    }
    return true;
}

void put_crash(struct sonde_output *output, struct sonde_profile *profile, bool is_brief)
{
    struct telling telling = {profile, output, sonde_read_crash(profile), is_brief};
    if (telling.crash.stacks.count > 0 && !shows_all_faults(&telling.crash))
        put_steps(&telling, "\nThe last faults, oldest first:\n", true);
    put_stacks(&telling, SONDE_LAST_OF_CPU, BRIEF_FRAMES);
    put_steps(&telling, "\nThe last calls and traps, oldest first:\n", false);
    put_events(&telling);
    put_stacks(&telling, SONDE_LAST_OF_THREAD, BRIEF_WAITING_FRAMES);
    sonde_crash_free(&telling.crash);
}

static void add_json_frame(const struct report *report, const struct sonde_frame *frame)
{
    struct sheet *sheet = report->sheet;
    const struct sonde_line *lines;
    char *address = sonde_format("0x%" PRIx64, frame->address);
    for (size_t i = 0, count = sonde_profile_lines(report->profile, frame, &lines); i < count;
         i++) {
        sheet_begin(sheet, NULL, '{');
        cell_text(sheet, "function", NULL, lines[i].function->name);
        cell_text(sheet, "file", NULL, lines[i].file);
        cell_count(sheet, "line", NULL, lines[i].line);
        cell_text(sheet, "address", NULL, address);
        cell_flag(sheet, "kernel", frame->is_kernel);
        cell_flag(sheet, "inlined", i + 1 < count);
        cell_flag(sheet, "is_return", frame->is_return);
        sheet_end(sheet, '}');
    }
    free(address);
}

static void add_json(const struct report *report)
{
    static const char *const roles[] = {"cpu", "thread", "call", "trap", "fault"};
    struct sheet *sheet = report->sheet;
    const struct sonde_facts *facts = sonde_profile_facts(report->profile);
    struct sonde_crash crash = sonde_read_crash(report->profile);
    cell_text(sheet, "ending", NULL, sonde_ending_name(facts->ending));
    cell_signed(sheet, "status", NULL, facts->exit_status);
    cell_text(sheet, "cause", NULL, facts->ending_cause);
    sheet_begin(sheet, "stacks", '[');
    for (size_t i = 0; i < crash.stacks.count; i++) {
        const struct sonde_last_stack *stack = &crash.stacks.items[i];
        sheet_begin(sheet, NULL, '{');
        cell_text(sheet, "of", NULL, stack->role < SONDE_COUNT(roles) ? roles[stack->role] : "");
        cell_count(sheet, "cpu", NULL, stack->cpu);
        if (stack->thread)
            cell_signed(sheet, "tid", NULL, stack->thread->tid);
        cell_text(sheet, "note", NULL, stack->note);
        cell_flag(sheet, "whole", !stack->is_cut && !stack->is_broken);
        sheet_begin(sheet, "frames", '[');
        for (size_t k = 0; k < stack->frames.count; k++)
            add_json_frame(report, stack->frames.items[k]);
        sheet_end(sheet, ']');
        sheet_end(sheet, '}');
    }
    sheet_end(sheet, ']');
    sheet_begin(sheet, "events", '[');
    for (size_t i = 0; i < crash.events.count; i++) {
        const struct sonde_last_event *event = &crash.events.items[i];
        sheet_begin(sheet, NULL, '{');
        cell_text(sheet, "type", NULL, event->type);
        cell_time(sheet, "time_ns", NULL, event->time_ns);
        cell_text(sheet, "fields", NULL, event->fields);
        cell_text(sheet, "function", NULL, event->frame ? event->frame->function->name : "");
        sheet_end(sheet, '}');
    }
    sheet_end(sheet, ']');
    sonde_crash_free(&crash);
}

void show_crash(const struct report *report)
{
    struct sheet *sheet = report->sheet;
    if (sheet->format == SHEET_JSON) {
        add_json(report);
        return;
    }
    char *ending = sonde_describe_ending(sonde_profile_facts(report->profile));
    *ending = (char)toupper((unsigned char)*ending);
    sheet_sentence(sheet, STYLE_STRONG, "%s.", ending);
    free(ending);
    sonde_put(&sheet->output, sheet->format == SHEET_MARKDOWN ? "\n```text" : "");
    put_crash(&sheet->output, report->profile, false);
    sonde_put(&sheet->output, sheet->format == SHEET_MARKDOWN ? "```\n" : "");
}
