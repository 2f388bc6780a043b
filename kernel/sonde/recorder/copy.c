/* Registers and a copy of the stack, for code that only the host can unwind. */
#include "stack.h"

#if SONDE_COPY

static const uintptr_t *sonde_find_register(const struct sonde_registers *registers, int number)
{
    const uint8_t *slots = sonde_register_slots();
    if (number == SONDE_DWARF_SP)
        return &registers->sp;
    if (number == SONDE_DWARF_FP)
        return &registers->fp;
    if (number == SONDE_DWARF_LINK)
        return registers->link ? &registers->link : NULL;
    return registers->saved && slots && slots[number] ? &registers->saved[slots[number] - 1] : NULL;
}

/* Their mask, then each by its DWARF number. */
static uint8_t *sonde_put_registers(uint8_t *out, const struct sonde_registers *registers)
{
    uint32_t mask = 0;

#if SONDE_SAMPLES_ONLY && defined(__arm__)
    /* The same as below, in less code. */
    mask = 1u << SONDE_DWARF_FP | 1u << SONDE_DWARF_SP | 1u << SONDE_DWARF_LINK;
    out = sonde_put_varint(sonde_put_varint(out, mask), registers->fp);
    return sonde_put_varint(sonde_put_varint(out, registers->sp), registers->link);
#endif
    for (int number = 0; number < SONDE_DWARF_REGISTERS; number++)
        if (sonde_find_register(registers, number))
            mask |= (uint32_t)1 << number;
    out = sonde_put_varint(out, mask);
    for (int number = 0; number < SONDE_DWARF_REGISTERS; number++)
        if (mask >> number & 1)
            out = sonde_put_varint(out, *sonde_find_register(registers, number));
    return out;
}

struct sonde_written sonde_put_copy(uint8_t *out, const struct sonde_writer *writer,
                                    const struct sonde_registers *registers)
{
    size_t size;
    struct sonde_written written = {NULL, SONDE_PART_COPIED};

    if (!sonde_stack_fits(writer, out,
                          sonde_copy_overhead() + writer->copy_size + SONDE_STACK_ROOM))
        return written;
    out = sonde_put_registers(sonde_put_varint(out, registers->pc), registers);

    /* The size is known only afterwards, so its varint is padded to three bytes. */
    uint8_t *size_varint = out;
    size_t copied = 0;
    const void *bytes;
    out += 3;
    while ((bytes = sonde_port_peek(registers->sp + copied, registers->is_user, &size)) && size &&
           copied < writer->copy_size) {
        if (size > writer->copy_size - copied)
            size = writer->copy_size - copied;
        out = sonde_copy(out, bytes, size);
        copied += size;
    }
    size = copied << 1 | (bytes && copied == writer->copy_size);
    size_varint[0] = (uint8_t)(size | 0x80);
    size_varint[1] = (uint8_t)(size >> 7 | 0x80);
    size_varint[2] = (uint8_t)(size >> 14);
    written.end = out;
    return written;
}

#endif
