/* Cells and phrases for parties, locks and moments. */
#include "sonde/report/latency.h"

#include "base/units.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    FRAMES_IN_A_SENTENCE = 4
};

static uint64_t since_start(const struct report *report, uint64_t time_ns)
{
    return time_ns - SONDE_MIN(sonde_profile_facts(report->profile)->start_ns, time_ns);
}

struct sonde_figure moment_figure(const struct report *report, uint64_t time_ns)
{
    struct sonde_figure figure;
    uint64_t ns = since_start(report, time_ns);
    snprintf(figure.text, sizeof figure.text, "%" PRIu64 ".%06" PRIu64 "ms",
             (uint64_t)(ns / NS_PER_MS), (uint64_t)(ns % NS_PER_MS));
    return figure;
}

void cell_moment(const struct report *report, const char *key, const char *heading,
                 uint64_t time_ns)
{
    cell_time(report->sheet, key, NULL, since_start(report, time_ns));
    cell_real(report->sheet, NULL, heading, 0, moment_figure(report, time_ns).text);
}

void cell_time_if(struct sheet *sheet, bool is_known, const char *key, const char *heading,
                  uint64_t nanoseconds)
{
    if (is_known)
        cell_time(sheet, key, heading, nanoseconds);
    else
        cell_absent(sheet, key, heading);
}

void add_party_fields(struct sheet *sheet, const struct sonde_party *party)
{
    static const char *const kinds[] = {"unknown", "thread", "interrupt", "outside"};
    cell_text(sheet, "kind", NULL, kinds[party->kind]);
    cell_text(sheet, "name", NULL, sonde_party_name(party).text);
    if (party->kind == SONDE_PARTY_HANDLER)
        cell_count(sheet, "number", NULL, party->number);
    if (party->kind == SONDE_PARTY_THREAD) {
        cell_signed(sheet, "pid", NULL, party->thread->process->pid);
        cell_signed(sheet, "tid", NULL, party->thread->tid);
    }
}

void add_party(const struct report *report, const char *key, const struct sonde_party *party)
{
    sheet_begin(report->sheet, key, '{');
    add_party_fields(report->sheet, party);
    sheet_end(report->sheet, '}');
}

void add_party_with_stack(const struct report *report, const char *key,
                          const struct sonde_party *party, uint32_t stack)
{
    if (report->sheet->format != SHEET_JSON)
        return;
    sheet_begin(report->sheet, key, '{');
    add_party_fields(report->sheet, party);
    cell_stack_of(report, stack);
    sheet_end(report->sheet, '}');
}

void add_lock_fields(struct sheet *sheet, const struct sonde_lock_name *lock)
{
    char *address = sonde_format("0x%" PRIx64, lock->address);
    cell_text(sheet, "name", NULL, sonde_lock_label(lock).text);
    cell_text(sheet, "kind", NULL, lock->kind);
    cell_text(sheet, "address", NULL, address);
    if (lock->process)
        cell_signed(sheet, "pid", NULL, lock->process->pid);
    free(address);
}

/* A program's own frames say more about a wait than the kernel's way of waiting does. */
char *place_of_stack(const struct report *report, uint32_t stack)
{
    const struct sonde_frame *const *frames;
    size_t count = sonde_profile_frames(report->profile, stack, &frames), first = 0;
    while (first < count && frames[first]->is_kernel)
        first++;
    first = first < count ? first : 0;
    struct sonde_output text;
    sonde_output_to_memory(&text);
    for (size_t i = first; i < count && i < first + FRAMES_IN_A_SENTENCE; i++) {
        sonde_put_format(&text, "%s%s", i == first ? " in " : " < ", frames[i]->function->label);
        if (strcmp(frames[i]->function->name, "main") == 0)
            break;
    }
    char *place = sonde_format("%s", sonde_buffer_text(&text.buffer));
    sonde_output_discard(&text);
    return place;
}

void warn_unless_whole(const struct report *report, enum sonde_type type, const char *consequence)
{
    const struct sonde_facts *facts = sonde_profile_facts(report->profile);
    const char *name = sonde_type_names[type];
    if (!(facts->enabled_types & SONDE_TYPE_BIT(type)))
        sheet_sentence(report->sheet, STYLE_WARNING,
                       "Without %s events, %s. Record with -t %s too.", name, consequence, name);
    else if (facts->lost[type])
        sheet_sentence(report->sheet, STYLE_WARNING, "Where %s events were lost, %s.", name,
                       consequence);
}
