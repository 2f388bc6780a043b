/* Providers: selections, definitions, the values of events, and what a program is told. */
#include "../check.h"
#include "capture.h"
#include "fake_kernel.h"

#define provide(index, values) fake_call(SONDE_CALL_PROVIDE, index, (uintptr_t)(values), 0)
#define FOUR(text) text text text text
#define SIXTEEN(text) FOUR(FOUR(text))

static intptr_t choose(int32_t pid, const char *selection)
{
    return fake_call(SONDE_CALL_SELECT, pid, (uintptr_t)selection, strlen(selection));
}

static void boot_and_choose(const char *selection)
{
    fake_boot(1);
    sonde_process_set_user(&fake_fork(1, 2)->core, USER, false);
    CHECK_EQUAL(fake_enable(1, 0), 0);
    CHECK_EQUAL(choose(1, selection), 0);
}

TEST(a_mistake_in_a_selection_is_named_and_placed)
{
    static const struct {
        const char *text, *mistake;
        size_t start;
    } cases[] = {
        {"a,,b", "missing", 2},
        {SIXTEEN("name") "s", "64 characters", 0},
        {"a,b c", "letters", 2},
        {"a~", "letters", 0},
        {"a:0xg", "hexadecimal", 2},
        {"a:1x1", "hexadecimal", 2},
        {"a:-", "hexadecimal", 2},
        {"a:1" SIXTEEN("0"), "64 bits", 2},
        {"a:1:6", "0 to 5", 4},
        {"a:1:11", "0 to 5", 4},
        {"a:1:1:1", "nothing follows", 6},
        {SIXTEEN("a,") "a", "16 providers", 32},
        {"a:" SIXTEEN(SIXTEEN("0000")), "1024 characters", 2},
    };
    struct sonde_selection selection;
    struct sonde_part part;

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (sonde_read_selection(cases[i].text, &selection, &part) ||
            !strstr(part.mistake, cases[i].mistake))
            FAIL("%s is not refused for \"%s\"", cases[i].text, cases[i].mistake);
        CHECK_EQUAL(part.start, cases[i].start);
        boot_and_choose("");
        CHECK_EQUAL(choose(1, cases[i].text),
                    strlen(cases[i].text) > SONDE_MAX_SELECTION ? -SONDE_E2BIG : -SONDE_EINVAL);
    }
    CHECK_EQUAL(fake_call(SONDE_CALL_SELECT, 1, FAKE_BAD_ADDRESS, 1), -SONDE_EFAULT);
}

TEST(a_selection_goes_by_name_keywords_and_level)
{
    static const struct {
        const char *text;
        bool selects;
    } cases[] = {
        {"My-app_2.0", true},    {"My-app_2.1", false}, {"My", false},    {"My*", true},
        {"My-app_2.0.*", false}, {"*:0xA0", true},      {"*:00f", false}, {"*:*:3", true},
        {"*::2", false},         {"other,*:20:", true}, {"", false},
    };

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        boot_and_choose(cases[i].text);
        const struct sonde_event_value none = {0};
        CHECK_EQUAL(provide(fake_register_string("My-app_2.0/Tick:30:3"), &none), 0);
        if (count_of(1, SONDE_PROVIDER) != cases[i].selects)
            FAIL("the wrong choice for %s", cases[i].text);
    }
}

TEST(a_malformed_definition_is_refused_and_its_event_counted)
{
    static const char *const bad[] = {
        "/E:1:1",    "P:1:1",    "P/:1:1",      "P/E",          "P/E:z:1",
        "P/E:1:1 a", "P/E:1:1 ", "P/E:1:1 a:q", "P/E:1:1 a:uu", ("P/E:1:1 a:u" SIXTEEN(" a:u"))};
    const size_t count = sizeof bad / sizeof *bad;
    const struct sonde_event_value none = {0};
    struct sonde_kernel_event event = {0};

    boot_and_choose("P");
    for (size_t i = 0; i < count; i++) {
        CHECK_EQUAL(sonde_add_event(&event, bad[i]), -SONDE_EINVAL);
        CHECK_EQUAL(provide(fake_register_string(bad[i]), &none), -SONDE_EINVAL);
    }
    CHECK_EQUAL(provide(fake_register_string("Kernel-Disk/Read:1:1"), &none), -SONDE_EINVAL);
    CHECK_EQUAL(provide(0, &none), -SONDE_EINVAL);
    CHECK_EQUAL(count_of(1, SONDE_PROVIDER), count + 2);
}

TEST(a_program_gives_values_for_its_own_definitions)
{
    static const char text[] = SIXTEEN(SIXTEEN("abc"));
    struct sonde_event_value values[] = {
        {(uint64_t)-3, 0}, {sizeof text, (uintptr_t)text}, {2, (uintptr_t)text}};

    boot_and_choose("App");
    intptr_t index = fake_register_string("App/Say:0:1 count:i long:s late:s");
    CHECK_EQUAL(provide(index, values), 0);
    const struct sonde_record *record = next_of(snapshot_of(fake_recording(1)), SONDE_PROVIDER);
    CHECK(record);
    CHECK_EQUAL(record->fields[SONDE_AT_DEFINITION], index);
    CHECK_EQUAL(sonde_unzigzag(record->fields[SONDE_AT_VALUES]), -3);
    CHECK_EQUAL(record->fields[SONDE_AT_VALUES + 1], SONDE_MAX_EVENT_TEXT);
    CHECK_EQUAL(record->fields[SONDE_AT_VALUES + 2], 0);
    CHECK_EQUAL(record->text.size, SONDE_MAX_EVENT_TEXT);
    CHECK(memcmp(record->text.bytes + SONDE_MAX_EVENT_TEXT - 5, "ab...", 5) == 0);

    CHECK_EQUAL(provide(index, FAKE_BAD_ADDRESS), -SONDE_EFAULT);
    values[1].text = FAKE_BAD_ADDRESS;
    CHECK_EQUAL(provide(index, values), -SONDE_EFAULT);
    fake_run(2);
    CHECK_EQUAL(provide(index, values), -SONDE_EINVAL);
    CHECK_EQUAL(count_of(1, SONDE_PROVIDER), 3);
}

TEST(a_kernel_event_is_on_while_selected_and_hides_addresses_from_users)
{
    static struct sonde_kernel_event event;

    boot_and_choose("Other");
    CHECK_EQUAL(sonde_add_event(&event, "Kernel-Disk/Read:1:4 at:x to:x size:u disk:s"), 0);
    CHECK(!sonde_event_is_on(&event.event));
    CHECK_EQUAL(fake_enable(-1, 0), 0);
    CHECK_EQUAL(choose(-1, "Kernel-*"), 0);
    fake_run(2);
    CHECK_EQUAL(fake_enable(2, 0), 0);
    CHECK_EQUAL(choose(2, "Other"), 0);
    CHECK_EQUAL(choose(2, "Kernel-Disk"), 0);
    SONDE_EMIT(event, FAKE_KERNEL_CODE, FAKE_USER_CODE, UINT64_MAX, (uintptr_t) "hda", 99);

    CHECK_EQUAL(count_of(1, SONDE_PROVIDER), 0);
    for (int32_t pid = -1; pid <= 2; pid += 3) {
        const struct sonde_record *record =
            next_of(snapshot_of(fake_recording(pid)), SONDE_PROVIDER);
        CHECK(record);
        const uint64_t *values = record->fields + SONDE_AT_VALUES;
        CHECK_EQUAL(values[0], pid == 2 ? SONDE_HIDDEN_ADDRESS : FAKE_KERNEL_CODE);
        CHECK_EQUAL(values[1], FAKE_USER_CODE);
        CHECK_EQUAL(values[2], UINT64_MAX);
        CHECK(record->text.size == 3 && memcmp(record->text.bytes, "hda", 3) == 0);
        CHECK(!sonde_has_field(record, SONDE_AT_VALUES + 4));
    }
    fake_run(1);
    CHECK_EQUAL(fake_disable(-1), 0);
    CHECK(sonde_event_is_on(&event.event));
    CHECK_EQUAL(fake_enable(2, 0), 0);
    CHECK(!sonde_event_is_on(&event.event));
}

TEST(a_bulletin_selects_at_least_what_its_recordings_do)
{
    const struct sonde_process *init = &fake.processes[1].core;
    struct sonde_bulletin bulletin;

    boot_and_choose(FOUR("a,b,c,") "d");
    CHECK_EQUAL(fake_enable(-1, 0), 0);
    sonde_fill_bulletin(&fake.processes[2].core, &bulletin);
    CHECK_EQUAL(bulletin.mask, SONDE_MASK_STATE);
    CHECK_EQUAL(bulletin.selection.count, 0);
    CHECK_EQUAL(choose(-1, "e,f,g,h"), 0);
    sonde_fill_bulletin(init, &bulletin);
    CHECK_EQUAL(bulletin.selection.count, 1);
    CHECK(bulletin.selection.rules[0].is_prefix && !bulletin.selection.rules[0].name_size);
    CHECK_EQUAL(fake_disable(-1), 0);
    sonde_fill_bulletin(init, &bulletin);
    CHECK_EQUAL(bulletin.mask, SONDE_MASK_STATE | SONDE_MASK(SONDE_PROVIDER));
    CHECK_EQUAL(bulletin.selection.count, 13);
}
