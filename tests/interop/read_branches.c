/*
 * usage: read_branches RECORDING PROGRAM
 * Prints each branch in a recording of a static program, as sonde reads it and, for PT, libipt.
 */
#include "symbols/elf.h"
#include "trace/trace.h"

#include <intel-pt.h>
#include <inttypes.h>
#include <stdio.h>

static struct sonde_elf program;

static int read_code(uint8_t *buffer, size_t size, const struct pt_asid *space, uint64_t address,
                     void *context)
{
    size_t there;
    const uint8_t *bytes = sonde_elf_bytes_at(&program, address, &there);
    (void)space, (void)context;
    if (!bytes)
        return -pte_nomap;
    memcpy(buffer, bytes, SONDE_MIN(size, there));
    return (int)SONDE_MIN(size, there);
}

static void print_libipt(const struct sonde_event *event)
{
    struct pt_config config;
    pt_config_init(&config);
    config.begin = (uint8_t *)event->aux.bytes;
    config.end = config.begin + event->aux.size;
    struct pt_insn_decoder *decoder = pt_insn_alloc_decoder(&config);
    pt_image_set_callback(pt_insn_get_image(decoder), read_code, NULL);

    struct pt_insn last = {0}, next;
    int status = pt_insn_sync_forward(decoder);
    while (status >= 0) {
        struct pt_event news = {0};
        bool is_event = status & pts_event_pending;
        status = is_event ? pt_insn_event(decoder, &news, sizeof news)
                          : pt_insn_next(decoder, &next, sizeof next);
        if (status < 0 || (is_event && news.type != ptev_async_disabled))
            continue;
        if (is_event)
            next.ip = news.variant.async_disabled.at;
        bool falls_through = last.iclass == ptic_cond_jump && next.ip == last.ip + last.size;
        if (last.iclass > ptic_other && !falls_through)
            printf("libipt %" PRIx64 " %" PRIx64 "\n", last.ip, next.ip);
        last = next;
    }
    if (status != -pte_eos)
        printf("libipt %s\n", pt_errstr(pt_errcode(status)));
    pt_insn_free_decoder(decoder);
}

static void print_range(void *context, const struct sonde_event *event, uint64_t start_ns,
                        const struct sonde_range *range)
{
    (void)context, (void)start_ns;
    for (size_t i = 0; i < range->branches.count; i++)
        printf("sonde %" PRIx64 " %" PRIx64 "\n", range->branches.items[i].from,
               range->branches.items[i].to);
    if (strcmp(event->aux.format, "pt") == 0)
        print_libipt(event);
}

int main(int argc, char **argv)
{
    struct sonde_profile *profile = argc == 3 ? sonde_profile_open(argv[1], NULL, NULL) : NULL;
    if (!profile || !sonde_elf_open(&program, argv[2], NULL))
        return 2;
    struct sonde_trace_totals totals =
        sonde_walk_ranges(profile, &(struct sonde_range_visitor){.range = print_range});
    sonde_profile_close(profile);
    sonde_elf_close(&program);
    return totals.lost_bytes || totals.undecoded_bytes;
}
