/* The prefixes of x86-64 instructions, for probes and branch tracing. */
#ifndef ARCH_PREFIXES_H
#define ARCH_PREFIXES_H

#include <stdbool.h>
#include <stdint.h>

/* A segment, an operand or address size, `lock` or `rep`. */
static inline bool is_legacy_prefix(uint8_t byte)
{
    return (byte & 0xe7) == 0x26 || (byte & 0xfc) == 0x64 || byte == 0xf0 || (byte & 0xfe) == 0xf2;
}

static inline bool is_rex_prefix(uint8_t byte)
{
    return byte >> 4 == 4;
}

#endif
