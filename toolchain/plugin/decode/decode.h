/* What an instruction does to the flow of control and to the return address, on any CPU. */
#ifndef SONDE_PLUGIN_DECODE_H
#define SONDE_PLUGIN_DECODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum flow {
    FLOW_NEXT,
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_RETURN,
    FLOW_SYSCALL,
    FLOW_TRAP_RETURN
};

/* What a memory access tells. */
enum {
    ACCESS_PUSHES_LINK = 1, /* the return address goes to the stack */
    ACCESS_STORES_LINK = 2, /* it goes elsewhere, as in setjmp or a context switch */
    ACCESS_LOADS_LINK = 4,
    ACCESS_SAVES_CONTEXT = 8, /* a register that a trap handler saves for the interrupted task */
    ACCESS_RESTORES_CONTEXT = 16,
    ACCESS_LAST_COUNTS = 32 /* of the instruction's accesses; otherwise the first does */
};

enum {
    LONGEST_INSTRUCTION = 16,
    PAGE_SIZE = 4096
};

struct instruction {
    uint64_t address;
    uint8_t bytes[LONGEST_INSTRUCTION];
    uint8_t size;

    uint8_t flow;
    bool is_direct, is_conditional;
    bool keeps_link; /* a call that leaves the link register alone */
    bool switches_stack;
    bool cannot_fault; /* once it has begun, so will the next. False if in doubt */
    uint8_t access;
    uint8_t offset; /* of the register that matters, from the first access */
    uint64_t target;
};

/* Instructions that QEMU translates as one. Only the last can branch. */
struct code {
    struct instruction *instructions;
    size_t count;
    const uint8_t
        *following; /* the bytes from the first instruction on, as far as they are known */
    size_t following_size;
    bool is_in_stub; /* it may be the start of a trap handler that has saved nothing yet */
    bool knows_mode; /* it follows a direct branch, so is_thumb is known beforehand */
    bool is_thumb;
    bool looks_like_vector; /* no compiled function begins like this */
};

struct decoder {
    void (*decode)(struct code *code);
    /* The target of the direct call that these bytes are, if they are one. */
    bool (*finds_call)(const uint8_t bytes[8], uint64_t address, uint64_t *target);
    unsigned alignment;
    bool has_link_register;
    bool shares_vectors; /* interrupts and faults may enter at one address */
};

extern const struct decoder x86_decoder, riscv32_decoder, riscv64_decoder, aarch64_decoder,
    arm_decoder;

/* QEMU reports an x86 instruction that it then leaves out because it crosses a page. */
static inline bool may_cross_page(uint64_t address)
{
    return -address % PAGE_SIZE < LONGEST_INSTRUCTION;
}

static inline uint32_t word_at(const uint8_t *bytes)
{
    return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static inline uint32_t bits(uint32_t word, unsigned high, unsigned low)
{
    return word >> low & ((2u << (high - low)) - 1);
}

static inline int64_t sign_extend(uint64_t value, unsigned width)
{
    uint64_t sign = (uint64_t)1 << (width - 1);
    return (int64_t)(((value & (2 * sign - 1)) ^ sign) - sign);
}

static inline void branch_to(struct instruction *instruction, enum flow flow, int64_t distance,
                             bool is_conditional)
{
    instruction->flow = flow;
    instruction->is_direct = true;
    instruction->is_conditional = is_conditional;
    instruction->target = instruction->address + (uint64_t)distance;
}

/* With a link register, its slot also tells one task's saved context from another's. */
static inline void move_link(struct instruction *instruction, bool is_load, bool is_on_stack,
                             unsigned offset)
{
    unsigned store = is_on_stack ? ACCESS_PUSHES_LINK : ACCESS_STORES_LINK;
    instruction->access =
        is_load ? ACCESS_LOADS_LINK | ACCESS_RESTORES_CONTEXT : store | ACCESS_SAVES_CONTEXT;
    instruction->offset = offset;
}

#endif
