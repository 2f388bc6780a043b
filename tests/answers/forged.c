/* forged END >FILE: a recording with round figures, from a port that measures no run times.
 * It stops at END ns, which is also when its one span ends. */
#include "reader/forge.h"

#include <math.h>
#include <stdio.h>

enum {
    PROBED = 1,
    DEFINITION,
    SPAN,
    GAUGE
};

static void add_calls(struct forge_writer *writer)
{
    static const uint64_t durations[] = {100, 100, 120, 300, 5000};
    for (size_t i = 0; i < SONDE_COUNT(durations); i++) {
        uint64_t start = 10000 * (i + 1);
        RECORD(writer, start, SONDE_PROBE, NUMBERS(PROBED, 0, i));
        RECORD(writer, start + durations[i], SONDE_PROBE, NUMBERS(PROBED, 1, 0, durations[i]));
    }
    RECORD(writer, 60000, SONDE_PROBE, NUMBERS(PROBED, 0, 0));
}

static uint64_t bits_of(double real)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

static void add_provided(struct forge_writer *writer, uint64_t size, int64_t delta, double load,
                         const char *device)
{
    RECORD(writer, 70000, SONDE_PROVIDER,
           NUMBERS(DEFINITION, size, SIGNED(delta), UINT64_MAX - size, delta < 0, bits_of(load),
                   strlen(device)),
           .text = device);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    uint64_t end = strtoull(argv[1], NULL, 10);
    struct forge forge = forge_new(8, 1000000000);
    struct forge_writer writer = {&forge, .pid = 1, .tid = 1},
                        stuck = {&forge, .cpu = 1, .pid = 2, .tid = 2};

    RECORD(&writer, 0, SONDE_RECORD_STRING, NUMBERS(PROBED), .text = "lookup");
    RECORD(&writer, 0, SONDE_RECORD_STRING, NUMBERS(DEFINITION),
           .text = "Disk/Read:10:4 size:u delta:i at:x is_back:b load:f device:s");
    RECORD(&writer, 0, SONDE_RECORD_STRING, NUMBERS(SPAN), .text = "all");
    RECORD(&writer, 0, SONDE_SIGNPOST, NUMBERS(SPAN, 0, SONDE_SPAN_BEGIN));
    add_calls(&writer);
    add_provided(&writer, 512, -3, 0.25, "sda");
    RECORD(&writer, 70000, SONDE_RECORD_STRING, NUMBERS(GAUGE), .text = "Fan/Speed:1:4 turns:f");
    RECORD(&writer, 70000, SONDE_PROVIDER, NUMBERS(GAUGE, bits_of(NAN)));
    RECORD(&writer, 70000, SONDE_PROVIDER, NUMBERS(GAUGE, bits_of(1.0000001)));
    RECORD(&writer, 70000, SONDE_PROVIDER, NUMBERS(GAUGE, bits_of(1.0000002)));
    add_provided(&writer, 4096, 5, 0.5, "sdb\033");
    add_provided(&writer, 512, 1, 1.5, "sda");
    RECORD(&writer, end, SONDE_SIGNPOST, NUMBERS(SPAN, 0, SONDE_SPAN_END));
    RECORD(&stuck, 40000, SONDE_CONTEXT_SWITCH, NUMBERS(0, 0, SONDE_BLOCKED));

    forge_finish(&writer);
    forge_finish(&stuck);
    forge_describe(&forge, SONDE_STREAM, 0, end);
    return fwrite(forge.file.items, 1, forge.file.count, stdout) != forge.file.count;
}
