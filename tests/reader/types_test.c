/* The table of types: its public numbers stay, and the manual has all of it. */
#include "check.h"

#include "base/memory.h"
#include "read/sonde_read.h"

TEST(public_numbers_never_move)
{
    static const char *const released[] = {
        "sample",         "malloc",       "free",         "mmap",          "munmap",
        "process_create", "process_exec", "process_exit", "thread_create", "thread_exit",
        "context_switch", "kmalloc",      "kfree",        "page_fault",    "syscall",
        "signpost",       "filesystem",   "probe",        "provider",      "aux",
        "lost",           "interrupt",    "wakeup",       "lock",
    };
    for (unsigned type = 0; type < SONDE_COUNT(released); type++) {
        CHECK_TEXT(sonde_type_names[type], released[type]);
        CHECK_EQUAL(sonde_type_row(type)->mask, type == SONDE_TYPE_LOST ? 0 : 1u << type);
    }
    CHECK_EQUAL(SONDE_TYPE_LOST, 20);
    CHECK_TEXT(sonde_type_names[SONDE_TYPE_INTERRUPTS_OFF], "interrupts_off");
    CHECK_TEXT(sonde_type_names[SONDE_TYPE_PRIORITY], "priority");
    CHECK(!sonde_type_names[SONDE_TYPE_COUNT]);
}

TEST(each_name_finds_its_row)
{
    for (uint32_t type = 0; type < SONDE_TYPE_LIMIT; type++) {
        const char *name = sonde_type_row(type)->name;
        CHECK_EQUAL(sonde_type_named(name, strlen(name)), *name ? type : SONDE_TYPE_LIMIT);
    }
    CHECK_EQUAL(sonde_mask_named("lock,free", 4), 1u << SONDE_LOCK);
    CHECK_EQUAL(sonde_mask_named("loc", 3) | sonde_mask_named("syscall_exit", 12), 0);
}

static bool quotes(const char *text, const char *word)
{
    char quoted[64];
    snprintf(quoted, sizeof quoted, "`%s`", word);
    return strstr(text, quoted);
}

/* The fields of an event that its line of the manual's table lacks, or its name if it has none. */
static const char *left_out_of_the_manual(const struct sonde_row *row)
{
    FILE *manual = fopen("meta/docs/format.md", "r");
    CHECK(manual);
    const char *missing = row->name;
    bool is_in_table = false;
    for (char line[1024]; fgets(line, sizeof line, manual);) {
        is_in_table = is_in_table ? *line == '|' : strstr(line, "| type | its own keys |") != NULL;
        char *keys = is_in_table ? strchr(line + 1, '|') : NULL;
        if (keys)
            *keys++ = '\0';
        if (!keys || !quotes(line, row->name))
            continue;
        missing = "";
        for (const struct sonde_type_field *field = row->fields; field->name; field++)
            if (!(field->traits & SONDE_NOT_DUMPED) && strcmp(field->name, "restated") != 0 &&
                !quotes(keys, field->name))
                missing = field->name;
    }
    fclose(manual);
    return missing;
}

TEST(the_manual_has_every_event_and_key)
{
    for (uint32_t type = 0; type < SONDE_TYPE_LIMIT; type++)
        if (sonde_is_event_type(type))
            CHECK_TEXT(left_out_of_the_manual(sonde_type_row(type)), "");
}
