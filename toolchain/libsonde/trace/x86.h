/* An x86 instruction, as far as following a branch trace or a stack needs it. */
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

/* For 64-bit code. */
struct sonde_x86_instruction sonde_x86_decode(const uint8_t *bytes, size_t size);

enum {
    SONDE_X86_TWO_BYTES = 0x0f00, /* added to an opcode that follows 0f */
    SONDE_X86_OTHER_OPCODE = 0xffff,
    /* In place of a base register. */
    SONDE_X86_NO_BASE = 16,
    SONDE_X86_NEXT_INSTRUCTION,
    SONDE_X86_COMPUTED /* the address has an index, or lies in fs or gs */
};

/* Registers have the numbers by which instructions name them. */
struct sonde_x86_operands {
    uint16_t opcode;
    uint8_t size; /* of its operands, unless the opcode fixes that: 2, 4 or 8 */
    uint8_t reg;  /* ModRM's middle field, or the one in the opcode's low bits */
    uint8_t base; /* the other operand, or the base of its address */
    bool has_modrm, is_in_memory;
    int64_t displacement, immediate;
};

struct sonde_x86_instruction sonde_x86_decode_operands(const uint8_t *bytes, size_t size,
                                                       unsigned word_size,
                                                       struct sonde_x86_operands *operands);

#endif
