/* Which process, thread and mapping an event belongs to, also after loss; and the filter. */
#include "reader/opened.h"

static struct forge forge;
static struct forge_writer state, events;

static void begin(enum sonde_mode mode)
{
    forge = forge_new(8, GIGAHERTZ);
    state = (struct forge_writer){&forge, .lane = SONDE_LANE_STATE};
    events = (struct forge_writer){.forge = &forge};
    forge_describe(&forge, mode, 0, 100);
}

static void run(uint64_t pid, uint64_t tid)
{
    state.pid = events.pid = pid;
    state.tid = events.tid = tid;
}

static void create(uint64_t time, uint64_t pid, uint64_t parent, unsigned flags,
                   const char *program)
{
    run(pid, pid);
    RECORD(&state, time, SONDE_PROCESS_CREATE, NUMBERS(flags, parent), .text = program);
    RECORD(&state, time, SONDE_THREAD_CREATE, NUMBERS(flags, parent));
}

static void map(uint64_t time, uint64_t start, uint64_t size, const char *name)
{
    RECORD(&state, time, SONDE_MMAP, NUMBERS(SONDE_EXECUTABLE, start, size), .text = name);
}

static void sample(uint64_t time, uint64_t address)
{
    RECORD(&events, time, SONDE_SAMPLE, .user = LEAF(address));
}

static const struct sonde_facts *finish(void)
{
    forge_finish(&events);
    forge_finish(&state);
    return open_forged(&forge);
}

TEST(an_address_is_named_by_what_was_mapped_at_the_time)
{
    begin(SONDE_STREAM);
    create(1, 5, 1, 0, "/bin/sh");
    map(1, 0x1000, 0x3000, "/bin/sh");
    sample(1, 0x2010);
    map(2, 0x2000, 0x1000, "/lib/a.so");
    sample(3, 0x1010), sample(3, 0x2010), sample(3, 0x3010);
    create(4, 6, 5, 0, "/bin/sh");
    sample(5, 0x2010);
    RECORD(&state, 6, SONDE_PROCESS_EXEC, .text = "/bin/ls");
    sample(7, 0x2010);
    run(5, 5);
    sample(8, 0x2010);
    RECORD(&state, 9, SONDE_MUNMAP, NUMBERS(0, 0x1800, 0x2000));
    sample(10, 0x1010), sample(10, 0x2010), sample(10, 0x3810);
    finish();
    CHECK_STORY(ONLY(SAMPLE), "1 sh/5 sample <sh+0x1010\n3 sh/5 sample <sh+0x10\n"
                              "3 sh/5 sample <a.so+0x10\n3 sh/5 sample <sh+0x2010\n"
                              "5 sh/6 sample <a.so+0x10\n7 ls/6 sample <0x2010\n"
                              "8 sh/5 sample <a.so+0x10\n10 sh/5 sample <sh+0x10\n"
                              "10 sh/5 sample <0x2010\n10 sh/5 sample <sh+0x2810\n");
    CHECK(sonde_profile_process(opened, 1)->parent == sonde_profile_process(opened, 0));
}

TEST(a_reused_pid_or_tid_is_another_process_or_thread)
{
    begin(SONDE_STREAM);
    create(1, 5, 1, 0, "/bin/a");
    map(1, 0x1000, 0x1000, "/bin/a");
    run(5, 6);
    for (uint64_t time = 2; time < 4; time++) {
        RECORD(&state, time, SONDE_THREAD_CREATE, NUMBERS(0, 5), .text = time == 2 ? "one" : "two");
        RECORD(&state, time, SONDE_THREAD_EXIT);
    }
    run(5, 5);
    RECORD(&state, 4, SONDE_PROCESS_EXIT, NUMBERS(139));
    sample(5, 0x1010);
    create(6, 5, 1, 0, "/bin/b");
    sample(7, 0x1010);
    finish();
    CHECK_STORY(ONLY(SAMPLE), "5 a/5 sample <a+0x10\n7 b/5 sample <0x1010\n");
    const struct sonde_profile_process *first = sonde_profile_process(opened, 0);
    CHECK(first->has_exited && first->exit_status == 139 &&
          !sonde_profile_process(opened, 1)->has_exited);
    CHECK(!sonde_profile_process(opened, 2) && !sonde_profile_thread(opened, 4));
    CHECK_TEXT(sonde_profile_thread(opened, 1)->name, "one");
    CHECK_TEXT(sonde_profile_thread(opened, 2)->name, "two");
}

TEST(after_lost_state_addresses_are_unresolved_until_it_is_written_again)
{
    begin(SONDE_FILL);
    create(1, 5, 1, 0, "/bin/a");
    map(1, 0x1000, 0x1000, "/bin/a");
    sample(2, 0x1010);
    forge_drop(&state, 3, SONDE_MMAP);
    sample(4, 0x1010);
    forge_drop(&state, 5, SONDE_MMAP);
    sample(6, 0x1010);
    create(7, 5, 1, SONDE_RESTATED, "/bin/a");
    map(7, 0x1000, 0x1000, "/lib/b.so");
    sample(8, 0x1010);
    CHECK_EQUAL(finish()->lost[SONDE_TYPE_MMAP], 2);
    CHECK_STORY(ONLY(SAMPLE), "2 a/5 sample <a+0x10\n4 a/5 sample <0x1010\n"
                              "6 a/5 sample <0x1010\n8 a/5 sample <b.so+0x10\n");
    CHECK(!sonde_profile_process(opened, 1));
}

TEST(a_restatement_leaves_no_moment_without_mappings)
{
    begin(SONDE_RING);
    create(1, 5, 1, 0, "/bin/a");
    map(1, 0x1000, 0x1000, "/bin/a");
    create(2, 5, 1, SONDE_RESTATED, "/bin/a");
    sample(3, 0x1010);
    map(4, 0x1000, 0x1000, "/bin/a");
    finish();
    CHECK_STORY(ONLY(SAMPLE), "3 a/5 sample <a+0x10\n");
}

TEST(a_ring_retires_what_it_can_no_longer_explain)
{
    begin(SONDE_RING);
    create(1, 5, 1, 0, "/bin/a");
    forge_overwrite(&state);
    sample(2, 0x1010);
    forge_overwrite(&events);
    sample(3, 0x1010);
    RECORD(&state, 10, SONDE_RECORD_RESTATE, NUMBERS(0));
    create(10, 5, 1, SONDE_RESTATED, "/bin/a");
    sample(11, 0x1010);
    map(12, 0x1000, 0x1000, "/bin/a");
    RECORD(&state, 13, SONDE_RECORD_RESTATE, NUMBERS(1));
    sample(14, 0x1010);
    const struct sonde_facts *facts = finish();
    CHECK(facts->events[SONDE_TYPE_SAMPLE] == 1 && facts->lost[SONDE_TYPE_SAMPLE] == 3);
    CHECK_EQUAL(facts->start_ns, 10);
    CHECK(has_warning("a ring keeps only the newest"));
    CHECK_STORY(ONLY(SAMPLE), "14 a/5 sample <a+0x10\n");
    CHECK_EQUAL(sonde_profile_facts(opened)->lost[SONDE_TYPE_SAMPLE], 3);
}

TEST(a_kernel_module_is_mapped_in_every_process)
{
    begin(SONDE_STREAM);
    RECORD(&state, 1, SONDE_MMAP, NUMBERS(SONDE_EXECUTABLE | SONDE_IN_KERNEL, 0x9000, 0x1000),
           .text = "e.ko");
    run(7, 7);
    RECORD(&events, 2, SONDE_SAMPLE, .kernel = LEAF(0x9010), .user = LEAF(0x9010));
    finish();
    CHECK_STORY(ONLY(SAMPLE), "2 pid:7/7 sample <e.ko+0x10_k <0x9010\n");
}

TEST(mappings_past_the_limit_are_unresolved_with_a_warning)
{
    const uint64_t limit = 65536;
    begin(SONDE_STREAM);
    for (uint64_t page = 0; page <= limit; page++)
        map(1, page << 12, 0x1000, "a");
    map(1, 0, 0x1000, "b");
    sample(2, 0x10), sample(2, ((limit - 1) << 12) + 0x10), sample(2, limit << 12);
    finish();
    CHECK(has_warning("over 65536 mappings"));
    CHECK_TEXT(story_of(ONLY(SAMPLE)), "2 kernel/0 sample <b+0x10\n2 kernel/0 sample <a+0x10\n"
                                       "2 kernel/0 sample <0x10000000\n");
}

/* The times of the samples that it selects, as digits. */
static const char *selected_by(struct sonde_filter filter)
{
    static char times[16];
    size_t count = 0;
    sonde_profile_set_filter(opened, &filter);
    sonde_profile_rewind(opened, ONLY(SAMPLE));
    for (const struct sonde_event *event; (event = sonde_profile_next(opened));)
        times[count++] = (char)('0' + event->time_ns);
    times[count] = '\0';
    sonde_profile_set_filter(opened, NULL);
    return times;
}

TEST(each_part_of_the_filter_selects_its_events)
{
    begin(SONDE_STREAM);
    RECORD(&state, 0, SONDE_RECORD_STRING, NUMBERS(1), .text = "load");
    create(0, 5, 1, 0, "/bin/sh");
    sample(1, 0x10);
    RECORD(&state, 2, SONDE_PROCESS_EXEC, .text = "/bin/app");
    RECORD(&events, 2, SONDE_SIGNPOST, NUMBERS(1, 0, SONDE_SPAN_BEGIN));
    RECORD(&events, 2, SONDE_SAMPLE, .kernel = LEAF(0x90), .user = PART(0x20, 0x30));
    run(5, 6);
    RECORD(&state, 3, SONDE_THREAD_CREATE, NUMBERS(0, 5), .text = "worker");
    sample(3, 0x30);
    run(5, 5);
    RECORD(&events, 4, SONDE_SIGNPOST, NUMBERS(1, 0, SONDE_SPAN_END));
    sample(4, 0x10);
    run(7, 7);
    sample(5, 0x10);
    finish();
    CHECK_TEXT(selected_by((struct sonde_filter){.pids = (uint64_t[]){7, 8}, .pid_count = 2}), "5");
    CHECK_TEXT(selected_by((struct sonde_filter){.tids = (uint64_t[]){5}, .tid_count = 1}), "124");
    CHECK_TEXT(selected_by((struct sonde_filter){.name = "app"}), "234");
    CHECK_TEXT(selected_by((struct sonde_filter){.name = "w*"}), "3");
    CHECK_TEXT(selected_by((struct sonde_filter){.function = "0x3?"}), "23");
    CHECK_TEXT(selected_by((struct sonde_filter){.span = "load"}), "2");
    CHECK_TEXT(selected_by((struct sonde_filter){.from_ns = 2, .to_ns = 4}), "23");
    CHECK_TEXT(selected_by((struct sonde_filter){.side = SONDE_SIDE_KERNEL}), "2");
    CHECK_TEXT(selected_by((struct sonde_filter){.side = SONDE_SIDE_USER, .name = "app"}), "34");

    sonde_profile_set_filter(opened, &(struct sonde_filter){.span = "load"});
    open_text(dump_of_opened());
    CHECK_TEXT(story_of(ONLY(SAMPLE)), "2 app/5 sample <0x90_k <0x20 <0x30\n");
}
