/*
 * Runs a displaced riscv64 instruction. Those that read the pc are emulated. The others run in
 * their slot, which ends in a second breakpoint: no register is free for a jump back.
 */
#include "breakpoint.h"

enum opcode {
    ADD_TO_PC = 0x17,
    ATOMIC = 0x2f,
    BRANCH = 0x63,
    JUMP_TO_REGISTER = 0x67,
    JUMP = 0x6f,
    OPCODE_MASK = 0x7f,
};

enum compressed_opcode {
    SHORT_JUMP = 0xa001,
    SHORT_BRANCH_IF_ZERO = 0xc001,
    SHORT_BRANCH_UNLESS_ZERO = 0xe001,
    SHORT_OPCODE_MASK = 0xe003,
    SHORT_CALL_REGISTER = 0x9002,
    SHORT_CALL_MASK = 0xf07f,
};

#define LOAD_RESERVED_OR_STORE_CONDITIONAL 1 /* in the top four bits of an ATOMIC */
#define LONG_BREAKPOINT 0x00100073

static inline uint32_t word_of(const uint8_t *code, size_t size)
{
    uint32_t word = code[0] | code[1] << 8;
    return size == 2 ? word : word | code[2] << 16 | (uint32_t)code[3] << 24;
}

bool instruction_displace(struct slot *slot, uintptr_t home, const uint8_t *code, size_t size,
                          uintptr_t origin)
{
    size_t length = size && (code[0] & 3) == 3 ? 4 : 2;

    (void)home;
    if (origin % 2 || size < length || (code[0] & 0x1f) == 0x1f)
        return false;
    uint32_t word = word_of(code, length);
    /* A trap between a reservation and its store would make the pair fail for ever. */
    if (!word || word == BREAKPOINT_WORD || word == LONG_BREAKPOINT ||
        ((word & OPCODE_MASK) == ATOMIC && word >> 28 == LOAD_RESERVED_OR_STORE_CONDITIONAL))
        return false;
    *slot = (struct slot){.size = (uint8_t)length, .next = origin + length};
    memcpy(slot->code, code, length);
    memcpy(slot->code + length, &(breakpoint_word){BREAKPOINT_WORD}, sizeof(breakpoint_word));
    return true;
}

/* `count` bits from bit `from`, moved to bit `to`. */
static inline uint64_t bits(uint32_t word, int from, int count, int to)
{
    return (uint64_t)(word >> from & ((1U << count) - 1)) << to;
}

/* The bit `from`, as the sign of a number whose other bits are below `to`. */
static inline uint64_t sign(uint32_t word, int from, int to)
{
    return -bits(word, from, 1, to);
}

/* Register N is word N of a trap frame, but for the zero register. */
static inline uint64_t read_register(const struct trap_frame *frame, uint64_t number)
{
    return number ? ((const uint64_t *)frame)[number] : 0;
}

static inline void write_result(struct trap_frame *frame, uint32_t word, uint64_t value)
{
    if (bits(word, 7, 5, 0))
        ((uint64_t *)frame)[bits(word, 7, 5, 0)] = value;
}

static inline bool branch_is_taken(const struct trap_frame *frame, uint32_t word)
{
    uint64_t left = read_register(frame, bits(word, 15, 5, 0));
    uint64_t right = read_register(frame, bits(word, 20, 5, 0));
    bool is_order = bits(word, 14, 1, 0), is_unsigned = bits(word, 13, 1, 0);
    bool holds = !is_order     ? left == right
                 : is_unsigned ? left < right
                               : (int64_t)left < (int64_t)right;
    return holds != bits(word, 12, 1, 0);
}

static inline uint64_t jump_distance(uint32_t word)
{
    return sign(word, 31, 20) + bits(word, 21, 10, 1) + bits(word, 20, 1, 11) +
           bits(word, 12, 8, 12);
}

static inline uint64_t branch_distance(uint32_t word)
{
    return sign(word, 31, 12) + bits(word, 25, 6, 5) + bits(word, 8, 4, 1) + bits(word, 7, 1, 11);
}

static inline uint64_t short_jump_distance(uint32_t word)
{
    return sign(word, 12, 11) + bits(word, 11, 1, 4) + bits(word, 9, 2, 8) + bits(word, 8, 1, 10) +
           bits(word, 7, 1, 6) + bits(word, 6, 1, 7) + bits(word, 3, 3, 1) + bits(word, 2, 1, 5);
}

static inline uint64_t short_branch_distance(uint32_t word)
{
    return sign(word, 12, 8) + bits(word, 10, 2, 3) + bits(word, 5, 2, 6) + bits(word, 3, 2, 1) +
           bits(word, 2, 1, 5);
}

/* Both return the next pc. */
static inline uintptr_t run_long(struct trap_frame *frame, uint32_t word, uintptr_t home)
{
    uintptr_t pc = frame->pc, next = pc + 4, base = read_register(frame, bits(word, 15, 5, 0));

    switch (word & OPCODE_MASK) {
    case ADD_TO_PC:
        write_result(frame, word, pc + sign(word, 31, 31) + bits(word, 12, 19, 12));
        return next;
    case JUMP:
        write_result(frame, word, next);
        return pc + jump_distance(word);
    case JUMP_TO_REGISTER:
        write_result(frame, word, next);
        return (base + sign(word, 31, 11) + bits(word, 20, 11, 0)) & ~1UL;
    case BRANCH:
        if (!branch_is_taken(frame, word))
            return next;
        return pc + branch_distance(word);
    default:
        return home;
    }
}

static inline uintptr_t run_short(struct trap_frame *frame, uint32_t word, uintptr_t home)
{
    uintptr_t pc = frame->pc, next = pc + 2;
    unsigned opcode = word & SHORT_OPCODE_MASK;

    if (opcode == SHORT_JUMP)
        return pc + short_jump_distance(word);
    if (opcode == SHORT_BRANCH_IF_ZERO || opcode == SHORT_BRANCH_UNLESS_ZERO) {
        bool is_zero = !read_register(frame, 8 + bits(word, 7, 3, 0));
        if (is_zero != (opcode == SHORT_BRANCH_IF_ZERO))
            return next;
        return pc + short_branch_distance(word);
    }
    if ((word & SHORT_CALL_MASK) != SHORT_CALL_REGISTER)
        return home;
    uintptr_t target = read_register(frame, bits(word, 7, 5, 0)) & ~1UL;
    frame->ra = next;
    return target;
}

void frame_run_slot(struct trap_frame *frame, const struct slot *slot, uintptr_t home)
{
    uint32_t word = word_of(slot->code, slot->size);
    frame->pc = slot->size == 2 ? run_short(frame, word, home) : run_long(frame, word, home);
}

bool code_jumps_to_start(const uint8_t *code, size_t size)
{
    for (size_t at = 0, length; at + 2 <= size; at += length) {
        length = (code[at] & 3) == 3 ? 4 : 2;
        uint32_t word = at + length <= size ? word_of(code + at, length) : 0;
        unsigned opcode = word & (length == 4 ? OPCODE_MASK : SHORT_OPCODE_MASK);
        bool is_short_branch = opcode == SHORT_BRANCH_IF_ZERO || opcode == SHORT_BRANCH_UNLESS_ZERO;
        if ((opcode == JUMP && !bits(word, 7, 5, 0) && jump_distance(word) == -at) ||
            (opcode == BRANCH && branch_distance(word) == -at) ||
            (opcode == SHORT_JUMP && short_jump_distance(word) == -at) ||
            (is_short_branch && short_branch_distance(word) == -at))
            return true;
    }
    return false;
}
