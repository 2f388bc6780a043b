/* An x86-64 instruction, as far as following a branch trace needs it. */
#ifndef SONDE_TRACE_X86_H
#define SONDE_TRACE_X86_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SONDE_X86_SYSCALL_SIZE = 2
};

enum sonde_flow {
    SONDE_FLOW_NEXT,
    SONDE_FLOW_CONDITIONAL,
    SONDE_FLOW_JUMP,
    SONDE_FLOW_CALL,
    SONDE_FLOW_RETURN
};

struct sonde_x86_instruction {
    uint8_t size; /* 0 if the bytes are no instruction */
    uint8_t flow; /* enum sonde_flow */
    bool is_indirect;
    int32_t distance; /* of a direct branch, from its end */
};

struct sonde_x86_instruction sonde_x86_decode(const uint8_t *bytes, size_t size);

#endif
