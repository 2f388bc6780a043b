/* Each type of event, from its records to its paired form, in both forms of the recording. */
#include "reader/opened.h"

static struct forge forge;
static struct forge_writer writer, other;

static void begin(unsigned word_size, uint64_t ticks_per_second)
{
    forge = forge_new(word_size, ticks_per_second);
    writer = (struct forge_writer){&forge, .pid = 1, .tid = 1};
    other = (struct forge_writer){&forge, .cpu = 1, .pid = 1, .tid = 2};
}

static const struct sonde_facts *finish(void)
{
    forge_finish(&other);
    forge_finish(&writer);
    return open_forged(&forge);
}

TEST(writers_merge_by_time_and_a_clock_that_steps_back_is_held)
{
    begin(8, GIGAHERTZ / 10);
    RECORD(&writer, 1, SONDE_SAMPLE);
    RECORD(&writer, 5, SONDE_SAMPLE);
    RECORD(&writer, 3, SONDE_SAMPLE);
    RECORD(&writer, 7, SONDE_SAMPLE);
    RECORD(&other, 2, SONDE_SAMPLE);
    RECORD(&other, 6, SONDE_SAMPLE);
    CHECK_EQUAL(finish()->cpu_count, 2);
    CHECK_STORY(SONDE_EVERY_TYPE, "10 pid:1/1 sample\n20 pid:1/2 sample\n50 pid:1/1 sample\n"
                                  "50 pid:1/1 sample\n60 pid:1/2 sample\n70 pid:1/1 sample\n");
}

TEST(addresses_wrap_in_a_32_bit_word)
{
    begin(4, GIGAHERTZ);
    RECORD(&writer, 1, SONDE_KMALLOC, NUMBERS(SIGNED(-16), 8),
           .kernel = PART(0xc0000010, 0x10, 0xf0000000));
    RECORD(&writer, 2, SONDE_MALLOC, NUMBERS(SIGNED(64), 24));
    RECORD(&writer, 3, SONDE_KFREE, NUMBERS(SIGNED(32), 8));
    RECORD(&writer, 4, SONDE_FREE);
    CHECK_TEXT(finish()->architecture, "i386");
    CHECK_STORY(
        SONDE_EVERY_TYPE,
        "1 pid:1/1 kmalloc ptr=4294967280 size=8 <0xc0000010_k <0xf0000000_k <0x10_k\n"
        "2 pid:1/1 malloc ptr=64 size=24\n3 pid:1/1 kfree ptr=16 size=8\n4 pid:1/1 free ptr=64\n");
}

TEST(a_stack_crosses_an_interrupt_frame_and_keeps_its_marks)
{
    begin(8, GIGAHERTZ);
    const uint64_t top = 0xffffffff80000000;
    struct forge_part kernel = {top + 1, NUMBERS(top + 5, top + 9, top + 4, ~(uint64_t)2, top + 2),
                                .hint_mask = 1, .hints = (uint64_t[]){top + 8}};
    struct forge_part user = {0x10, NUMBERS(0x30, 0x20), .end = SONDE_WALK_CUT};
    RECORD(&writer, 1, SONDE_SAMPLE, .kernel = &kernel, .user = &user);
    user.end = SONDE_WALK_BAD_POINTER;
    RECORD(&writer, 2, SONDE_SAMPLE, .kernel = LEAF(SONDE_HIDDEN_ADDRESS), .user = &user);
    finish();
    CHECK(strstr(dump_of_opened(),
                 "\"exact\":[[0,0,18446744071562067976],[2,1,18446744071562067977]]"));
    CHECK_STORY(
        SONDE_EVERY_TYPE,
        "1 pid:1/1 sample <0xffffffff80000001_k <0xffffffff80000002_k <0xffffffff80000004_k "
        "<0xffffffff80000005_k <0x10 <0x20 <0x30 cut\n"
        "2 pid:1/1 sample <[kernel]_k <0x10 <0x20 <0x30 broken\n");
    const struct sonde_stack_quality *quality =
        sonde_profile_stack_quality(opened, SONDE_TYPE_SAMPLE);
    CHECK(quality->stacks == 0);
    story_of(ONLY(SAMPLE));
    CHECK(quality->stacks == 2 && quality->cut == 1 && quality->broken == 1 &&
          quality->unresolved_leaf == 1);
}

TEST(a_syscall_is_one_event_whether_or_not_it_returns)
{
    begin(8, GIGAHERTZ);
    RECORD(&writer, 1, SONDE_RECORD_SYSCALL_EXIT, NUMBERS(SIGNED(0)));
    RECORD(&writer, 2, SONDE_SYSCALL, NUMBERS(0));
    other.tid = 1;
    RECORD(&other, 9, SONDE_RECORD_SYSCALL_EXIT, NUMBERS(SIGNED(-11)));
    RECORD(&other, 10, SONDE_SYSCALL, NUMBERS(15));
    RECORD(&other, 11, SONDE_SYSCALL, NUMBERS(60));
    RECORD(&other, 12, SONDE_THREAD_EXIT);
    RECORD(&other, 13, SONDE_RECORD_SYSCALL_EXIT, NUMBERS(SIGNED(0)));
    CHECK_EQUAL(finish()->events[SONDE_TYPE_SYSCALL], 3);
    CHECK_STORY(ONLY(SYSCALL), "2 pid:1/1 syscall number=0 result=-11 duration_ns=7\n"
                               "10 pid:1/1 syscall number=15\n11 pid:1/1 syscall number=60\n");
}

/* Around the size of the reader's window, and far beyond it. */
TEST(a_syscall_finds_its_return_however_many_come_between)
{
    static const unsigned distances[] = {0, 1, 1021, 1022, 1023, 1024, 1025, 5000};
    for (size_t i = 0; i < SONDE_COUNT(distances); i++) {
        begin(8, GIGAHERTZ);
        RECORD(&writer, 0, SONDE_SYSCALL, NUMBERS(0));
        uint64_t time = 1;
        for (unsigned call = 1; call <= distances[i]; call++) {
            RECORD(&other, time++, SONDE_SYSCALL, NUMBERS(call));
            RECORD(&other, time++, SONDE_RECORD_SYSCALL_EXIT, NUMBERS(SIGNED(call)));
        }
        RECORD(&writer, time, SONDE_RECORD_SYSCALL_EXIT, NUMBERS(SIGNED(0)));
        finish();
        uint64_t seen = 0;
        for (const struct sonde_event *event; (event = sonde_profile_next(opened)); seen++) {
            CHECK(event->has_duration && event->syscall.result == (int64_t)event->syscall.number);
            CHECK_EQUAL(event->duration_ns, seen == 0 ? time : 1);
        }
        CHECK_EQUAL(seen, distances[i] + 1);
    }
}

TEST(a_syscall_is_not_paired_across_the_loss_of_both_halves)
{
    begin(8, GIGAHERTZ);
    RECORD(&writer, 1, SONDE_SYSCALL, NUMBERS(1));
    forge_drop(&writer, 2, SONDE_RECORD_SYSCALL_EXIT);
    forge_drop(&writer, 3, SONDE_SYSCALL);
    RECORD(&writer, 4, SONDE_RECORD_SYSCALL_EXIT, NUMBERS(SIGNED(7)));
    RECORD(&writer, 5, SONDE_SYSCALL, NUMBERS(2));
    forge_drop(&writer, 6, SONDE_SAMPLE);
    RECORD(&writer, 7, SONDE_RECORD_SYSCALL_EXIT, NUMBERS(SIGNED(8)));
    CHECK_EQUAL(finish()->total_lost, 2);
    CHECK_STORY(SONDE_EVERY_TYPE, "1 pid:1/1 syscall number=1\n"
                                  "2 lost lost_type=syscall count=1 duration_ns=1\n"
                                  "5 pid:1/1 syscall number=2 result=8 duration_ns=2\n"
                                  "6 lost lost_type=sample count=1 duration_ns=0\n");
}

TEST(a_switch_lasts_until_its_thread_runs_again)
{
    begin(8, GIGAHERTZ);
    RECORD(&writer, 1, SONDE_CONTEXT_SWITCH, NUMBERS(1, 3, SONDE_BLOCKED | SONDE_SWITCH_FOLLOWED));
    RECORD(&writer, 2, SONDE_CONTEXT_SWITCH, NUMBERS(9, 9, SONDE_PREEMPTED));
    RECORD(&other, 5, SONDE_CONTEXT_SWITCH, NUMBERS(1, 1, SONDE_EXITED | SONDE_SWITCH_FOLLOWED));
    RECORD(&other, 6, SONDE_SAMPLE);
    RECORD(&writer, 8, SONDE_RECORD_SWITCH_IN);
    finish();
    CHECK_STORY(SONDE_EVERY_TYPE, "1 pid:1/1 context_switch next_pid=1 next_tid=3 reason=blocked "
                                  "resumed_ns=5 resumed_cpu=1 duration_ns=4\n"
                                  "2 pid:1/3 context_switch next_pid=9 next_tid=9 reason=preempted "
                                  "resumed_ns=8 resumed_cpu=0 duration_ns=6\n"
                                  "5 pid:1/2 context_switch next_pid=1 next_tid=1 reason=exited\n"
                                  "6 pid:1/1 sample\n");
}

TEST(a_probe_that_longjmp_left_does_not_take_its_callers_return)
{
    begin(8, GIGAHERTZ);
    RECORD(&writer, 10, SONDE_PROBE, NUMBERS(1, 0, 3));
    RECORD(&writer, 20, SONDE_PROBE, NUMBERS(1, 0, 2));
    RECORD(&writer, 30, SONDE_PROBE, NUMBERS(1, 0, 1));
    RECORD(&writer, 35, SONDE_PROBE, NUMBERS(1, 1, 100, 5));
    RECORD(&writer, 50, SONDE_PROBE, NUMBERS(1, 1, 300, 40));
    RECORD(&other, 60, SONDE_RECORD_STRING, NUMBERS(1), .text = "f");
    CHECK_EQUAL(finish()->events[SONDE_TYPE_PROBE], 3);
    CHECK_STORY(SONDE_EVERY_TYPE, "10 pid:1/1 probe function=f arg1=3 result=300 duration_ns=40\n"
                                  "20 pid:1/1 probe function=f arg1=2\n"
                                  "30 pid:1/1 probe function=f arg1=1 result=100 duration_ns=5\n");
}

TEST(spans_nest_and_cost_what_their_thread_ran)
{
    begin(8, GIGAHERTZ);
    RECORD(&writer, 0, SONDE_RECORD_STRING, NUMBERS(2), .text = "s");
    RECORD(&writer, 1, SONDE_SIGNPOST, NUMBERS(2, 7, SONDE_SPAN_END, 0, 0));
    RECORD(&writer, 10, SONDE_SIGNPOST, NUMBERS(2, 0, SONDE_SPAN_BEGIN, 5, 1));
    RECORD(&writer, 20, SONDE_SIGNPOST, NUMBERS(2, 0, SONDE_SPAN_BEGIN, 15, 2));
    RECORD(&writer, 30, SONDE_SIGNPOST, NUMBERS(2, 0, SONDE_SPAN_END, 20, 3));
    RECORD(&writer, 90, SONDE_SIGNPOST, NUMBERS(2, 0, SONDE_SPAN_END, 55, 9));
    finish();
    CHECK_STORY(SONDE_EVERY_TYPE,
                "1 pid:1/1 signpost name=s arg1=2 arg2=7 phase=end\n"
                "10 pid:1/1 signpost name=s arg1=2 arg2=0 phase=begin\n"
                "20 pid:1/1 signpost name=s arg1=2 arg2=0 phase=begin\n"
                "30 pid:1/1 signpost name=s arg1=2 arg2=0 phase=end duration_ns=10 run_ns=4\n"
                "90 pid:1/1 signpost name=s arg1=2 arg2=0 phase=end duration_ns=80 run_ns=42\n");
}

TEST(spans_past_the_limit_are_given_up_with_a_warning)
{
    for (unsigned count = 4096; count <= 4097; count++) {
        begin(8, GIGAHERTZ);
        for (unsigned i = 0; i < count; i++)
            RECORD(&writer, i, SONDE_SIGNPOST, NUMBERS(1, 0, SONDE_SPAN_BEGIN));
        finish();
        story_of(ONLY(SIGNPOST));
        CHECK_EQUAL(has_warning("over 4096 spans"), count > 4096);
    }
}

TEST(run_time_is_the_sum_of_differences_but_for_those_up_to_a_baseline)
{
    begin(8, GIGAHERTZ / 2);
    RECORD(&writer, 1, SONDE_RECORD_RUN_TIME, NUMBERS(1, 100, 10, 5));
    RECORD(&writer, 2, SONDE_RECORD_RUN_TIME, NUMBERS(0, 150, 12, 6));
    RECORD(&writer, 3, SONDE_RECORD_RUN_TIME, NUMBERS(1, 900, 20, 50));
    RECORD(&writer, 4, SONDE_RECORD_RUN_TIME, NUMBERS(0, 910, 21, 52));
    finish();
    for (int form = 0; form < 2; form++, open_text(dump_of_opened())) {
        const struct sonde_profile_thread *thread = sonde_profile_thread(opened, 0);
        CHECK(thread->has_run_time && thread->run_ns == 114 && thread->overhead_ns == 6);
        CHECK(thread->counter_count == 1 && thread->counters[0].value == 3);
        CHECK_TEXT(thread->counters[0].name, "switches");
    }
}

TEST(file_names_follow_the_registered_strings)
{
    begin(8, GIGAHERTZ);
    RECORD(&writer, 1, SONDE_FILESYSTEM,
           NUMBERS(SONDE_FILE_OPEN, 1, SIGNED(-2), 0, SIGNED(-100), 64, 420), .text = "/a \"b\"");
    RECORD(&writer, 2, SONDE_FILESYSTEM,
           NUMBERS(SONDE_FILE_WRITE, 2, SIGNED(5), SIGNED(3), 0, 0, 0, 9, 5, 77), .text = "/c");
    RECORD(&writer, 3, SONDE_FILESYSTEM, NUMBERS(SONDE_FILE_CLOSE, 3, 0, SIGNED(3)), .text = "/c");
    RECORD(&writer, 4, SONDE_RECORD_STRING, NUMBERS(2), .text = "bad \xff\n");
    finish();
    CHECK(strstr(dump_of_opened(),
                 "{\"strings\":[\"\",\"\",\"bad \\\\xff\\u000a\",\"/a \\\"b\\\"\",\"/c\"]"));
    CHECK_STORY(
        SONDE_EVERY_TYPE,
        "1 pid:1/1 filesystem fs_event_type=open filename=/a \"b\" dirfd=-100 options=64 mode=420 "
        "result=-2 durationNs=1\n"
        "2 pid:1/1 filesystem fs_event_type=write filename=/c fd=3 offset=9 size=5 buffer_ptr=77 "
        "result=5 durationNs=2\n"
        "3 pid:1/1 filesystem fs_event_type=close filename=/c fd=3 result=0 durationNs=3\n");
}

TEST(a_provider_describes_its_own_fields)
{
    begin(8, GIGAHERTZ);
    RECORD(&writer, 0, SONDE_RECORD_STRING, NUMBERS(1),
           .text = "App/Load:0x1f:4 from:s delta:i hit:b ratio:f to:s at:x");
    RECORD(&writer, 1, SONDE_PROVIDER, NUMBERS(1, 2, SIGNED(-3), 1, 0x3fb999999999999a, 3, 16),
           .text = "abcde");
    finish();
    const struct sonde_description *description = sonde_profile_description(opened, 0);
    CHECK_TEXT(description->provider, "App");
    CHECK_TEXT(description->name, "Load");
    CHECK(description->keywords == 0x1f && description->level == 4);
    CHECK_STORY(SONDE_EVERY_TYPE,
                "1 pid:1/1 provider from=ab delta=-3 hit=1 ratio=0.1 to=cde at=16\n");
}

TEST(a_trace_range_is_gathered_from_chunks_and_what_is_gone_counts_as_lost)
{
    begin(8, GIGAHERTZ);
    forge_trace(&forge, 14, "efgh");
    forge_trace(&forge, 10, "abcd");
    RECORD(&writer, 1, SONDE_AUX, NUMBERS(SONDE_TRACE_PT, 0, 5, 0));
    RECORD(&writer, 2, SONDE_AUX, NUMBERS(SONDE_TRACE_PT, 5, 6, 1));
    RECORD(&writer, 3, SONDE_AUX, NUMBERS(SONDE_TRACE_PT, 11, 6, 0));
    finish();
    CHECK_STORY(SONDE_EVERY_TYPE, "1 pid:1/1 aux format=pt offset=5 size=0 lost_bytes=5\n"
                                  "2 pid:1/1 aux format=pt offset=10 size=1 lost_bytes=6\n"
                                  "3 pid:1/1 aux format=pt offset=11 size=6 lost_bytes=0\n");
    sonde_profile_next(opened);
    sonde_profile_next(opened);
    CHECK(memcmp(sonde_profile_next(opened)->aux.bytes, "bcdefg", 6) == 0);
}

TEST(types_and_fields_from_the_future_are_skipped)
{
    static const uint64_t many[SONDE_MAX_FIELDS] = {4, 1};
    begin(8, GIGAHERTZ);
    RECORD(&writer, 1, 63, NUMBERS(1, 2), .text = "new", .user = PART(0x10, 0x30, 0x20));
    RECORD(&writer, 2, 62, NUMBERS(1));
    RECORD(&writer, 3, SONDE_PAGE_FAULT, many, SONDE_COUNT(many), .user = PART(0x11, 0x30, 0x21));
    CHECK_EQUAL(finish()->unknown_events, 2);
    CHECK(has_warning("2 events of unknown types were skipped"));
    CHECK_STORY(SONDE_EVERY_TYPE,
                "3 pid:1/1 page_fault address=2 access=write <0x11 <0x21 <0x30\n");
}

TEST(ticks_and_nanoseconds_convert_both_ways_over_a_year)
{
    static const uint64_t rates[] = {1,         32768,      10000000,   999999999,
                                     GIGAHERTZ, 2893412000, 16000000001};
    const uint64_t year = 366ull * 24 * 3600;
    uint64_t seed = 1;
    for (size_t i = 0; i < SONDE_COUNT(rates); i++) {
        begin(8, rates[i]);
        finish();
        CHECK(sonde_profile_ticks_to_ns(opened, UINT64_MAX) >=
              sonde_profile_ticks_to_ns(opened, UINT64_MAX / 3));
        for (int round = 0; round < 1000; round++) {
            uint64_t ticks = check_random(&seed) % (year * rates[i]);
            uint64_t ns = sonde_profile_ticks_to_ns(opened, ticks);
            CHECK_EQUAL(ns, (uint64_t)((unsigned __int128)ticks * GIGAHERTZ / rates[i]));
            uint64_t back = sonde_profile_ns_to_ticks(opened, ns);
            CHECK(back <= ticks && ticks - back <= (rates[i] - 1) / GIGAHERTZ);
        }
    }
}
