/* RISC-V, with the compressed instructions. */
#include "plugin/decode/decode.h"

enum {
    RA = 1,
    SP = 2,
    A0 = 10,
    A7 = 17,
    LOAD = 0x03,
    ADD_IMMEDIATE = 0x13,
    AUIPC = 0x17,
    STORE = 0x23,
    BRANCH = 0x63,
    JALR = 0x67,
    JAL = 0x6f,
    SYSTEM = 0x73,
    SCRATCH = 0x40, /* the low bits of mscratch and sscratch */
    ECALL = 0x00000073,
    EBREAK = 0x00100073,
    SRET = 0x10200073,
    MRET = 0x30200073,
    TEMPORARIES = 0xf8 /* gp, tp, and t0 to t2 */
};

static int64_t jal_distance(uint32_t word)
{
    return sign_extend(bits(word, 31, 31) << 20 | bits(word, 19, 12) << 12 |
                           bits(word, 20, 20) << 11 | bits(word, 30, 21) << 1,
                       21);
}

static void jump_through(struct instruction *instruction, unsigned link, unsigned base)
{
    instruction->flow = link ? FLOW_CALL : base == RA ? FLOW_RETURN : FLOW_JUMP;
    instruction->keeps_link = link != RA;
}

static void move_register(struct instruction *instruction, bool is_load, unsigned moved,
                          unsigned base)
{
    if (moved == RA)
        move_link(instruction, is_load, base == SP, 0);
    instruction->switches_stack = is_load && moved == SP;
}

static bool is_argument(unsigned number)
{
    return number >= A0 && number <= A7;
}

static void decode_full(struct instruction *instruction, uint32_t word, uint32_t before)
{
    unsigned rd = bits(word, 11, 7), rs1 = bits(word, 19, 15), rs2 = bits(word, 24, 20);
    /* Arithmetic on integers, lui and auipc. */
    instruction->cannot_fault = (word & 0x57) == ADD_IMMEDIATE || (word & 0x5f) == AUIPC;
    switch (word & 0x7f) {
    case JAL:
        branch_to(instruction, rd ? FLOW_CALL : FLOW_JUMP, jal_distance(word), false);
        instruction->keeps_link = rd != RA;
        break;
    case JALR:
        jump_through(instruction, rd, rs1);
        if ((before & 0x7f) == AUIPC && bits(before, 11, 7) == rs1)
            branch_to(instruction, rd ? FLOW_CALL : FLOW_JUMP,
                      sign_extend(before & ~0xfffu, 32) - 4 + sign_extend(word >> 20, 12), false);
        break;
    case BRANCH:
        branch_to(instruction, FLOW_JUMP,
                  sign_extend(bits(word, 31, 31) << 12 | bits(word, 7, 7) << 11 |
                                  bits(word, 30, 25) << 5 | bits(word, 11, 8) << 1,
                              13),
                  true);
        break;
    case LOAD:
        move_register(instruction, true, rd, rs1);
        break;
    case STORE:
        move_register(instruction, false, rs2, rs1);
        break;
    case ADD_IMMEDIATE:
        instruction->switches_stack = rd == SP && is_argument(rs1);
        break;
    case SYSTEM:
        instruction->flow = word == ECALL || word == EBREAK ? FLOW_SYSCALL
                            : word == SRET || word == MRET  ? FLOW_TRAP_RETURN
                                                            : FLOW_NEXT;
        break;
    default:
        break;
    }
}

static int64_t short_jump_distance(uint32_t half)
{
    return sign_extend(bits(half, 12, 12) << 11 | bits(half, 8, 8) << 10 | bits(half, 10, 9) << 8 |
                           bits(half, 6, 6) << 7 | bits(half, 7, 7) << 6 | bits(half, 2, 2) << 5 |
                           bits(half, 11, 11) << 4 | bits(half, 5, 3) << 1,
                       12);
}

static void decode_compressed(struct instruction *instruction, uint32_t half, bool is_wide)
{
    unsigned quadrant = half & 3, function = bits(half, 15, 13);
    unsigned rd = bits(half, 11, 7), rs2 = bits(half, 6, 2), load = is_wide ? 3 : 2;
    bool links = bits(half, 12, 12);
    instruction->cannot_fault = quadrant == 1 || !function || (quadrant == 2 && function == 4);
    if (quadrant == 1 && (function == 5 || (function == 1 && !is_wide))) {
        branch_to(instruction, function == 1 ? FLOW_CALL : FLOW_JUMP, short_jump_distance(half),
                  false);
    } else if (quadrant == 1 && function >= 6) {
        branch_to(instruction, FLOW_JUMP,
                  sign_extend(bits(half, 12, 12) << 8 | bits(half, 6, 5) << 6 |
                                  bits(half, 2, 2) << 5 | bits(half, 11, 10) << 3 |
                                  bits(half, 4, 3) << 1,
                              9),
                  true);
    } else if (quadrant == 2 && function == 4 && !rs2) {
        if (rd)
            jump_through(instruction, links ? RA : 0, rd);
        else
            instruction->flow = FLOW_SYSCALL;
    } else if (quadrant == 2 && function == 4) {
        instruction->switches_stack = !links && rd == SP && is_argument(rs2);
    } else if (quadrant == 2 && (function & 3) == load) {
        move_register(instruction, function == load, function == load ? rd : rs2, SP);
    }
}

/* The register that an instruction stores on the stack, as a bit; or 0. */
static uint32_t pushed_register(uint32_t word, unsigned size)
{
    if (size == 2)
        return (word & 3) == 2 && bits(word, 15, 14) == 3 ? 1u << bits(word, 6, 2) : 0;
    return (word & 0x7f) == STORE && bits(word, 19, 15) == SP ? 1u << bits(word, 24, 20) : 0;
}

/* A stub swaps with a scratch register, or saves registers that hold nothing in a function. */
static bool looks_like_vector(const struct code *code)
{
    for (size_t i = 0; i < code->count; i++) {
        const struct instruction *instruction = &code->instructions[i];
        uint32_t word = word_at(instruction->bytes),
                 pushed = pushed_register(word, instruction->size);
        bool is_system = instruction->size == 4 && (word & 0x7f) == SYSTEM;
        if (is_system && i == 0 && bits(word, 27, 20) == SCRATCH && bits(word, 11, 7))
            return true;
        if (pushed & TEMPORARIES)
            return true;
        if (!pushed && i)
            return false;
    }
    return false;
}

static void decode(struct code *code, bool is_wide)
{
    uint32_t before = 0;
    for (size_t i = 0; i < code->count; i++) {
        struct instruction *instruction = &code->instructions[i];
        uint32_t word = word_at(instruction->bytes);
        if (instruction->size == 2)
            decode_compressed(instruction, word, is_wide);
        else
            decode_full(instruction, word, before);
        before = word;
    }
    code->looks_like_vector = looks_like_vector(code);
}

static void decode_narrow(struct code *code)
{
    decode(code, false);
}

static void decode_wide(struct code *code)
{
    decode(code, true);
}

static bool finds_call(const uint8_t bytes[8], uint64_t address, uint64_t *target)
{
    uint32_t first = word_at(bytes), second = word_at(bytes + 4);
    bool is_near = (first & 0xfff) == (RA << 7 | JAL);
    *target = address + (uint64_t)(is_near ? jal_distance(first)
                                           : sign_extend(first & ~0xfffu, 32) +
                                                 sign_extend(second >> 20, 12));
    return is_near || ((first & 0x7f) == AUIPC && (second & 0x7fff) == (RA << 7 | JALR));
}

const struct decoder riscv32_decoder = {decode_narrow, finds_call, .alignment = 2,
                                        .has_link_register = true, .shares_vectors = true};
const struct decoder riscv64_decoder = {decode_wide, finds_call, .alignment = 2,
                                        .has_link_register = true, .shares_vectors = true};
