/* JSON dumps that Sonde did not write, or that people and their tools have had a hand in. */
#include "read/json.h"
#include "reader/opened.h"

/* The tests write ' for ". */
static const char *json(const char *text)
{
    static struct sonde_buffer quoted;
    for (quoted.count = 0; *text; text++)
        SONDE_APPEND(quoted, *text == '\'' ? '"' : *text);
    return sonde_buffer_text(&quoted);
}

static const char *refusal_of(const char *text)
{
    CHECK(!try_open(json(text), strlen(text), 0));
    return open_error.message;
}

static const char serenity[] =
    "{'strings':['zero','mark'],'events':["
    "{'type':'process_create','parent_pid':1,'executable':'/bin/My "
    "App','pid':7,'tid':7,'timestamp':1,'lost_samples':0,'stack':[]},"
    "{'type':'mmap','ptr':4096,'size':4096,'name':'/usr/lib/libc.so: "
    ".text','pid':7,'tid':7,'timestamp':1,'lost_samples':0,'stack':[]},"
    "{'type':'sample','pid':7,'tid':8,'timestamp':2,'lost_samples':3,'stack':[137438953488,"
    "137438953504,4112,16]},"
    "{'type':'signpost','arg1':1,'arg2':5,'pid':7,'tid':7,'timestamp':3,'lost_samples':0,'stack':["
    "3735929054,3735929054,4112]},"
    "{'type':'syscall','pid':7,'tid':7,'timestamp':4,'lost_samples':0,'stack':[4112]}]}";

static const char serenity_story[] =
    "1000000 My App/7 process_create parent_pid=1 executable=/bin/My App\n"
    "1000000 My App/7 mmap ptr=4096 size=4096 name=/usr/lib/libc.so: .text build_id=\n"
    "2000000 lost lost_type=sample count=3 duration_ns=0\n"
    "2000000 My App/8 sample <0x2000000010_k <0x2000000020_k <libc.so+0x10 <0x10\n"
    "3000000 My App/7 signpost name=mark arg1=1 arg2=5 phase=instant <[kernel]_k <libc.so+0x10\n"
    "4000000 My App/7 syscall <libc.so+0x10\n";

TEST(a_serenity_dump_reads_and_converts)
{
    const struct sonde_facts *facts = open_text(json(serenity));
    CHECK_TEXT(facts->format, "serenity");
    CHECK(facts->total_lost == 3 && facts->end_ns - facts->start_ns == 3000000);
    CHECK_STORY(SONDE_EVERY_TYPE, serenity_story);
}

TEST(an_old_serenity_dump_has_no_strings_and_a_32_bit_kernel)
{
    CHECK_EQUAL(open_text(json("{'events':[{'type':'sample','pid':1,'tid':1,'timestamp':4,"
                               "'stack':[3222274064,134512656]}]}"))
                    ->word_size,
                4);
    CHECK_STORY(SONDE_EVERY_TYPE, "4000000 pid:1/1 sample <0xc0100010_k <0x8048010\n");
}

TEST(a_high_address_in_a_mapping_is_not_the_kernels)
{
    open_text(json("{'events':[{'type':'mmap','ptr':139637976727552,'size':4096,'name':'app'},"
                   "{'type':'sample','stack':[139637976727568]}]}"));
    CHECK_STORY(ONLY(SAMPLE), "0 kernel/0 sample <app+0x10\n");
}

TEST(key_order_unknown_fields_nulls_and_a_title_change_nothing)
{
    open_text(json(
        "\xef\xbb\xbf"
        "Profile of {Monday}\r\n\r\n// saved by hand\r\n"
        "{ 'note': {'events': [1, 2.5e3, true]}, 'events': [\r\n"
        "  { 'stack': [ 18446744073709551615 , '0x20000000000001' ], 'time_ns': '9', 'x': [{}],\r\n"
        "    'kernel_frames': 1, 'tid': 2.0, 'cpu': null, 'type': 'sample', 'pid': 1e0 },\r\n"
        "  { 'fields': {'to': 'b', 'more': 1, 'from': '\\u00e9\\ud83d\\ude00'}, 'time_ns': 5,\r\n"
        "    'definition_index': 0, 'type': 'provider', 'pid': 1 }, /* out of order */\r\n"
        "  { 'type': 'teleport', 'stack': 'sideways' }, {},\r\n"
        "], 'strings': ['P/E:1:1 from:s to:s'] }\r\n"));
    CHECK_EQUAL(sonde_profile_facts(opened)->unknown_events, 2);
    CHECK_STORY(SONDE_EVERY_TYPE, "5 pid:1/1 provider from=\xc3\xa9\xf0\x9f\x98\x80 to=b\n"
                                  "9 pid:1/2 sample <0xffffffffffffffff_k <0x20000000000001\n");
}

TEST(utf16_of_either_order_reads_with_or_without_its_mark)
{
    for (int variant = 0; variant < 4; variant++) {
        static struct sonde_buffer wide;
        bool is_big_endian = variant & 1;
        wide.count = 0;
        if (variant & 2)
            forge_integer(&wide, is_big_endian ? 0xfffe : 0xfeff, 2);
        for (const char *at = json(serenity); *at; at++)
            forge_integer(&wide, (uint64_t)*at << (is_big_endian ? 8 : 0), 2);
        open_bytes(wide.items, wide.count);
        CHECK_TEXT(story_of(SONDE_EVERY_TYPE), serenity_story);
    }
}

static void check_every_cut(const char *dump)
{
    const char *events = strstr(dump, "\"events\":");
    uint64_t whole = 0;
    for (const char *end = events + strlen("\"events\":"); end < strrchr(dump, '}'); end++) {
        whole += end[-1] == '}';
        const struct sonde_facts *facts = open_bytes(dump, (size_t)(end - dump));
        CHECK(facts->total_events == whole && facts->unknown_events == 0 &&
              has_warning("cut short"));
    }
    CHECK_EQUAL(whole, 5);
    CHECK(!try_open(dump, (size_t)(events - dump), 0) && strstr(open_error.message, "cut off"));
}

TEST(a_dump_cut_at_any_byte_gives_its_whole_events)
{
    check_every_cut(json(serenity));
    open_text(json(serenity));
    check_every_cut(dump_of_opened());
}

TEST(what_is_wrong_or_ambiguous_is_named_with_its_position)
{
    CHECK_TEXT(refusal_of("{'events':[\n{'type':'sample','stack':[1 2]}]}"),
               "line 2, column 29: expected ',' or ']'");
    CHECK_TEXT(refusal_of("{'events':[{'type':'sample','stack':[18446744073709551616]}]}"),
               "line 1, column 38: expected a whole number that fits in 64 bits");
    CHECK(strstr(refusal_of("{'events':[{'type':'sample','pid':1.5}]}"), "whole number"));
    CHECK(strstr(refusal_of("{'events':[{'type':'sample','kernel_frames':2,'stack':[1]}]}"),
                 "kernel_frames"));
    CHECK(strstr(refusal_of("{'events':[],'events':[]}"), "\"events\" comes twice"));
    CHECK(strstr(refusal_of("{'events':[]}{'events':[]}"), "a second dump"));
    CHECK(strstr(refusal_of("{'strings':['\\q']}"), "backslash"));
    CHECK(strstr(refusal_of("{'strings':[]}"), "no \"events\""));
    CHECK(strstr(refusal_of("{'name':'something else'}"), "not a recording"));
}

/* "" if it opens. */
static const char *refusal_of_repeated(const char *start, const char *piece, size_t count,
                                       const char *end)
{
    static struct sonde_buffer text;
    text.count = 0;
    sonde_buffer_append(&text, json(start), strlen(start));
    while (count-- > 0)
        sonde_buffer_append(&text, piece, strlen(piece));
    sonde_buffer_append(&text, json(end), strlen(end));
    return try_open(text.items, text.count, 0) ? "" : open_error.message;
}

TEST(each_limit_is_refused_by_name)
{
    CHECK(strstr(refusal_of_repeated("{'events':[", "[", 100000, ""), "limit of 256"));
    static const char *const up_to_stack[] = {
        "{'events':[{'type':'sample','stack':[",
        "{'sonde':{'frames':[{}]},'events':[{'type':'sample','stack':[",
    };
    for (size_t i = 0; i < SONDE_COUNT(up_to_stack); i++) {
        CHECK_TEXT(refusal_of_repeated(up_to_stack[i], "0,", 16383, "0]}]}"), "");
        CHECK(strstr(refusal_of_repeated(up_to_stack[i], "0,", 16384, "0]}]}"), "limit of 16384"));
    }
    CHECK(strstr(refusal_of("{'sonde':{'frames':[]},'events':[{'type':'sample','count':-1}]}"),
                 "2^62"));
    CHECK(strstr(
        refusal_of_repeated("{'strings':['", "0123456789abcdef0123456789abcdef", 600000, "']}"),
        "limit of 16 MiB"));
}

TEST(losses_count_once_with_or_without_marks)
{
    CHECK_EQUAL(
        open_text(json("{'sonde':{'version':1},'events':[{'type':'sample','lost_samples':5}]}"))
            ->total_lost,
        5);
    CHECK_EQUAL(open_text(dump_of_opened())->total_lost, 5);
}

TEST(of_a_name_that_is_given_twice_the_last_counts)
{
    open_text(json("{'events':[{'type':'process_exec','executable':'a','executable':'b'}]}"));
    CHECK_STORY(SONDE_EVERY_TYPE, "0 b/0 process_exec executable=b\n");
}

TEST(warnings_past_their_limit_are_owned_up_to)
{
    open_text("main;work 1\n");
    for (int i = 0; i < 200; i++)
        sonde_profile_warn(opened, "number %d", i);
    CHECK_TEXT(sonde_profile_warning(opened, 100), "further warnings were left out");
    CHECK(!sonde_profile_warning(opened, 101));
}

TEST(a_stack_deeper_than_the_format_holds_is_marked_cut)
{
    static struct sonde_output text = {.descriptor = -1};
    sonde_put(&text, json("{'events':[{'type':'sample','stack':[1"));
    for (int i = 0; i < 2 * SONDE_MAX_DEPTH; i++)
        sonde_put(&text, ",2");
    sonde_put(&text, "]}]}");
    open_bytes(text.buffer.items, text.buffer.count);
    struct sonde_stack stack = sonde_profile_stack(opened, sonde_profile_next(opened)->stack);
    CHECK(stack.depth == SONDE_MAX_DEPTH + 1 && stack.flags & SONDE_STACK_IS_CUT);
}

TEST(an_imported_file_survives_the_dump)
{
    open_text("main;work;read_[k] 5\nmain;a \"b\" 2\n");
    CHECK_STORY(SONDE_EVERY_TYPE,
                "0 /-1 sample <read_k <work <main\n0 /-1 sample <a \"b\" <main\n");
    CHECK_EQUAL(sonde_profile_facts(opened)->events[SONDE_TYPE_SAMPLE], 7);
}
