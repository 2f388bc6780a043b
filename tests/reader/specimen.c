/* Writes a small recording with every kind of record, as a seed for the fuzzers.
 * usage: specimen WORD_SIZE [log|frames] >FILE */
#include "format/framing.h"
#include "reader/forge_log.h"

static struct forge forge;
static struct forge_writer state = {&forge, .lane = SONDE_LANE_STATE, .pid = 1, .tid = 1};
static struct forge_writer events = {&forge, .pid = 1, .tid = 1};

static void add_state(void)
{
    RECORD(&state, 1, SONDE_THREAD_EXIT);
    forge_drop(&state, 1, SONDE_MMAP);
    RECORD(&state, 2, SONDE_RECORD_RESTATE, NUMBERS(0));
    RECORD(&state, 2, SONDE_PROCESS_CREATE, NUMBERS(SONDE_RESTATED), .text = "/app");
    RECORD(&state, 2, SONDE_THREAD_CREATE, NUMBERS(SONDE_RESTATED), .text = "main");
    RECORD(&state, 2, SONDE_MMAP, NUMBERS(SONDE_EXECUTABLE, 0x1000, 0x3000, 0, 2),
           .text = "id/app");
    RECORD(&state, 2, SONDE_RECORD_RESTATE, NUMBERS(1));
    RECORD(&state, 2, SONDE_RECORD_STRING, NUMBERS(1), .text = "P/E:1:4 a:s b:i c:f d:b");
    RECORD(&state, 3, SONDE_RECORD_RUN_TIME, NUMBERS(1, 5, 1, 0));
    RECORD(&state, 20, SONDE_MUNMAP, NUMBERS(0, 0x2000, 0x1000));
    RECORD(&state, 21, SONDE_RECORD_RUN_TIME, NUMBERS(0, 25, 2, 1));
    state.pid = state.tid = 2;
    RECORD(&state, 22, SONDE_PROCESS_CREATE, NUMBERS(0, 1), .text = "/app");
    RECORD(&state, 23, SONDE_PROCESS_EXEC, .text = "/other");
    RECORD(&state, 24, SONDE_PROCESS_EXIT, NUMBERS(1));
}

static void add_events(void)
{
    uint64_t marker = forge.common.word_size == 4 ? UINT32_MAX - 1 : UINT64_MAX - 1;
    struct forge_part user = {0x1010, NUMBERS(0x3000, 0x2010), SONDE_WALK_CUT, 1,
                              (uint64_t[]){0x1020}};
    RECORD(&events, 4, SONDE_SAMPLE, .kernel = PART(0x9000, 0x9030, 0x9020, 0x9010, marker),
           .user = &user);
    RECORD(&events, 5, SONDE_MALLOC, NUMBERS(SIGNED(64), 8), .user = &user);
    RECORD(&events, 6, SONDE_KFREE, NUMBERS(SIGNED(128), 8));
    RECORD(&events, 7, SONDE_SYSCALL, NUMBERS(0));
    RECORD(&events, 8, SONDE_CONTEXT_SWITCH, NUMBERS(2, 2, SONDE_BLOCKED));
    forge_drop(&events, 9, SONDE_SAMPLE);
    RECORD(&events, 10, SONDE_RECORD_SWITCH_IN);
    RECORD(&events, 11, SONDE_FILESYSTEM, NUMBERS(SONDE_FILE_READ, 1, 2, 2), .text = "/file");
    RECORD(&events, 12, SONDE_RECORD_SYSCALL_EXIT, NUMBERS(2));
    RECORD(&events, 13, SONDE_SIGNPOST, NUMBERS(1, 0, SONDE_SPAN_BEGIN, 9, 1));
    RECORD(&events, 14, SONDE_PAGE_FAULT, NUMBERS(SIGNED(0x1000), 1));
    RECORD(&events, 15, SONDE_PROBE, NUMBERS(1, 0, 7));
    RECORD(&events, 16, SONDE_PROBE, NUMBERS(1, 1, 7, 1));
    RECORD(&events, 17, SONDE_PROVIDER, NUMBERS(1, 2, 3, 4, 1), .text = "hi");
    RECORD(&events, 18, SONDE_AUX, NUMBERS(SONDE_TRACE_PT, 0, 5));
    RECORD(&events, 19, SONDE_SIGNPOST, NUMBERS(1, 0, SONDE_SPAN_END, 15, 2));
    forge_trace(&forge, 0, "trace");
}

static struct sonde_output output;

static void put_char(char character)
{
    sonde_put_char(&output, character);
}

static void put_frames(void)
{
    struct sonde_chunk_search search = {.bytes = forge.file.items, .size = forge.file.count};
    while (sonde_next_chunk(&search))
        sonde_frame_chunk(&search.header, search.chunk + sizeof search.header, put_char);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    forge = forge_new(strcmp(argv[1], "4") == 0 ? 4 : 8, 10000000);
    forge_describe(&forge, SONDE_RING, 1, 30);
    add_state();
    add_events();
    forge_finish(&state);
    forge_finish(&events);

    sonde_output_open(&output, NULL, NULL);
    if (argc > 2 && strcmp(argv[2], "frames") == 0)
        put_frames();
    else if (argc > 2)
        forge_log(&output, &forge, "[0.1] ", "\r\n");
    else
        sonde_put_bytes(&output, forge.file.items, forge.file.count);
    return !sonde_output_close(&output, NULL);
}
