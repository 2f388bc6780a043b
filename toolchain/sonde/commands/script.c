/* sonde script: every event, as text or as JSON lines. */
#include "sonde/script/script.h"
#include "sonde/input.h"

static struct script script;
static bool wants_json, hides_stacks;

/* Where each frame's text is, once it has been made. */
struct frame_text {
    size_t start, size;
};

struct frame_texts {
    struct sonde_output made;
    SONDE_ARRAY(struct frame_text) by_frame;
};

static void put_stack(const struct script_layout *layout, struct frame_texts *texts, uint32_t id)
{
    sonde_put(&script.output, layout->before_stack);
    while (id != 0) {
        struct sonde_stack stack = sonde_profile_stack(script.profile, id);
        struct frame_text *text = SONDE_AT(texts->by_frame, stack.frame);
        if (text->size == 0) {
            text->start = texts->made.buffer.count;
            layout->put_frame(&script, sonde_profile_frame(script.profile, stack.frame),
                              &texts->made);
            text->size = texts->made.buffer.count - text->start;
        }
        sonde_put_bytes(&script.output, texts->made.buffer.items + text->start, text->size);
        id = stack.caller;
        if (id != 0 && *layout->between_frames)
            sonde_put(&script.output, layout->between_frames);
    }
    sonde_put(&script.output, layout->after_stack);
}

static void put_events(const struct script_layout *layout, uint64_t types)
{
    struct frame_texts texts = {0};
    sonde_output_to_memory(&texts.made);
    sonde_profile_rewind(script.profile, types);
    const struct sonde_event *event;
    while (!script.output.failure && (event = sonde_profile_next(script.profile))) {
        layout->put_heading(&script, event);
        if (hides_stacks)
            sonde_put(&script.output, layout->without_stack);
        else
            put_stack(layout, &texts, event->stack);
    }
    sonde_output_discard(&texts.made);
    free(texts.by_frame.items);
}

static int run(char **operands)
{
    if (!(script.profile = open_inputs(operands)))
        return input_failure();
    uint64_t types =
        chosen_types() ? chosen_types() : SONDE_EVERY_TYPE & ~SONDE_TYPE_BIT(SONDE_TYPE_LOST);
    if (script.shows_lines) {
        /* Meeting every frame first lets them all be looked up at once. */
        sonde_profile_rewind(script.profile, types);
        while (sonde_profile_next(script.profile))
            continue;
    }
    sonde_output_open(&script.output, NULL, NULL);
    put_events(wants_json ? &json_layout : &perf_layout, types);
    return close_input(script.profile, finish_output(&script.output));
}

static const struct option_group options = {
    "Options",
    (const struct option[]){
        {"json", 0, NULL, "print a JSON object on each line", option_flag, &wants_json, NULL},
        {"lines", 0, NULL, "add source lines and inlined frames", option_flag, &script.shows_lines,
         NULL},
        {"ns", 0, NULL, "print times to the nanosecond", option_flag, &script.shows_nanoseconds,
         NULL},
        {"no-stacks", 0, NULL, "print one line for each event", option_flag, &hides_stacks, NULL},
        {0},
    },
};

const struct command command_script = {
    .name = "script",
    .summary = "print every event, as perf script does or as JSON lines",
    .usage = "FILE... [OPTION]...",
    .description =
        "Prints the events in time order, each with its fields and its stack, innermost frame "
        "first. The layout is that of 'perf script', so tools that read that can read this.\n"
        "With --json, addresses are hexadecimal strings, which jq leaves exact. '--event lost' "
        "shows where events were lost.",
    .groups = OPTION_GROUPS(&options, &event_options, &filter_options, &input_options),
    .examples =
        (const struct example[]){
            {"sonde script app.sonde --event syscall --no-stacks",
             "Lists the syscalls, like strace."},
            {"sonde script crash.sonde --lines | tail -n 40",
             "Shows the last events before a crash."},
            {"sonde script app.sonde --json | jq -r '.stack[0].function' | sort | uniq -c",
             "Counts events by their innermost function."},
            {0},
        },
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .run = run,
};
