/* Registers and a copy of the stack, for code that only the host can unwind. */
#include "stack.h"

#if SONDE_COPY

/* The registers that every port gives, by their DWARF numbers. */
#define SONDE_LINK_BIT (SONDE_HAS_LINK_REGISTER ? 1u << (SONDE_DWARF_LINK & 31) : 0)
#define SONDE_GIVEN_REGISTERS (1u << SONDE_DWARF_SP | 1u << SONDE_DWARF_FP | SONDE_LINK_BIT)

/* Their mask, then each by its DWARF number. */
static uint8_t *sonde_put_registers(uint8_t *out, const struct sonde_registers *registers)
{
    const uint8_t *slots = registers->saved ? sonde_register_slots() : NULL;
    uint32_t mask = SONDE_GIVEN_REGISTERS;

#ifdef __arm__
    /* This is what the loops below come to for most ports, in far fewer instructions. */
    if (!slots) {
        out = sonde_put_word(sonde_put_word(out, mask), registers->fp);
        return sonde_put_word(sonde_put_word(out, registers->sp), registers->link);
    }
#endif
    for (int number = 0; slots && number < SONDE_DWARF_REGISTERS; number++)
        mask |= (uint32_t)(slots[number] != 0) << number;
    if (!registers->link)
        mask &= ~SONDE_LINK_BIT;
    out = sonde_put_word(out, mask);
    for (int number = 0; mask; number++, mask >>= 1) {
        if (!(mask & 1))
            continue;
        out = sonde_put_word(out, number == SONDE_DWARF_SP   ? registers->sp
                                  : number == SONDE_DWARF_FP ? registers->fp
                                  : number == SONDE_DWARF_LINK || !slots
                                      ? registers->link
                                      : registers->saved[slots[number] - 1]);
    }
    return out;
}

uint8_t *sonde_put_copy(uint8_t *out, const struct sonde_writer *writer,
                        const struct sonde_registers *registers)
{
    size_t most = writer->recording->options.stack_copy_size, copied = 0, size;
    const void *bytes;

    if (!sonde_stack_fits(writer, out, sonde_copy_overhead() + most))
        return NULL;
    out = sonde_put_registers(sonde_put_word(out, registers->pc), registers) + 3;
    while ((bytes = sonde_port_peek(registers->sp + copied, registers->is_user, &size)) && size &&
           copied < most) {
        size_t taken = size < most - copied ? size : most - copied;
        sonde_copy(out + copied, bytes, taken);
        copied += taken;
    }

    /* The size is known only now, so its varint is padded to three bytes. */
    size_t value = copied << 1 | (bytes && copied == most);
    out[-3] = (uint8_t)(value | 0x80);
    out[-2] = (uint8_t)(value >> 7 | 0x80);
    out[-1] = (uint8_t)(value >> 14);
    return out + copied;
}

#endif
