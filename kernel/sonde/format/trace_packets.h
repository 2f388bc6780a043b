/* What Sonde uses of Intel's two trace formats. See meta/docs/guest/branches.md. */
#ifndef SONDE_TRACE_PACKETS_H
#define SONDE_TRACE_PACKETS_H

#include <stdint.h>

struct sonde_bts_record {
    uint64_t from, to, flags;
};

enum {
    /* Packets of two bytes, as little-endian numbers. */
    SONDE_PT_PSB = 0x8202,
    SONDE_PT_PSB_REPEATS = 8,
    SONDE_PT_PSBEND = 0x2302,
    SONDE_PT_MODE_64_BIT = 0x0199,

    /* An even byte is a TNT packet: a 1, a bit for each conditional branch, oldest first, a 0. */
    SONDE_PT_MOST_OUTCOMES = 6,

    /* These have an address. Their top three bits give its form. */
    SONDE_PT_TIP = 0x0d,
    SONDE_PT_TIP_PGE = 0x11,
    SONDE_PT_TIP_PGD = 0x01,
    SONDE_PT_FUP = 0x1d,
    SONDE_PT_FORM_SHIFT = 5,
    SONDE_PT_LOW_16 = 1,
    SONDE_PT_LOW_32 = 2,
    SONDE_PT_EXTENDED_48 = 3
};

#define SONDE_PT_ADDRESS_SIZE(form) ((size_t)2 * (form))

#endif
