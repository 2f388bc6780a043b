/* Replies of a gdb stub: packets, hex, and register blocks for every CPU. */
#include "machine/foreign/gdb.h"
#include "machine/foreign/registers.h"
#include "target.h"

static void read_as_registers(const char *reply)
{
    struct sonde_buffer block = {0};
    struct registers registers;
    gdb_parse_hex(reply, &block);
    for (size_t i = 0; sonde_cpus[i]; i++)
        registers_decode(sonde_cpus[i], sonde_bytes_of(block.items, block.count), &registers);
    sonde_buffer_free(&block);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sonde_buffer packet = {0};
    struct sonde_bytes input = sonde_bytes_of(data, size);
    while (gdb_parse_packet(&input, &packet) == GDB_HAS_PACKET)
        read_as_registers(sonde_buffer_text(&packet));
    /* Also past the checksum, which a fuzzer seldom gets right. */
    sonde_buffer_append(&packet, data, size);
    read_as_registers(sonde_buffer_text(&packet));
    sonde_buffer_free(&packet);
    return 0;
}
