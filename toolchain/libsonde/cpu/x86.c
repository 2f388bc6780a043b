/* x86-64 and i386: the instructions that make frames, and the descriptors. */
#include "trace/x86.h"
#include "cpu/decoding.h"

enum {
    /* QEMU's register block is 344 bytes for a 32-bit CPU, and 608 for a 64-bit one in any mode. */
    LEAST_WIDE_BLOCK = 500
};

struct instruction {
    const struct sonde_cpu *cpu;
    struct sonde_x86_operands operands;
    unsigned reg, other; /* the operands, as moves name them */
    struct sonde_decoded *decoded;
};

static unsigned dwarf_number(const struct sonde_cpu *cpu, unsigned number)
{
    static const uint8_t first_eight[] = {0, 2, 1, 3, 7, 6, 4, 5};
    if (number >= SONDE_X86_NO_BASE)
        return number == SONDE_X86_NO_BASE    ? SONDE_ZERO
               : number == SONDE_X86_COMPUTED ? SONDE_UNKNOWN
                                              : SONDE_INSTRUCTION_ADDRESS;
    return cpu->word_size == 8 && number < 8 ? first_eight[number] : number;
}

static void push_or_pop(const struct instruction *instruction, bool is_pop, unsigned number)
{
    unsigned sp = instruction->cpu->stack_pointer;
    int64_t size = instruction->operands.size == 2 ? 2 : instruction->cpu->word_size;
    transfer(instruction->decoded, is_pop, number, sp, is_pop ? 0 : -size);
    if (!is_pop || number != sp)
        add(instruction->decoded, sp, sp, is_pop ? size : -size);
}

/* pusha and popa, which skips the stack pointer. */
static void push_or_pop_all(const struct instruction *instruction, bool is_pop)
{
    unsigned sp = instruction->cpu->stack_pointer;
    for (unsigned number = 0; number < 8; number++)
        transfer(instruction->decoded, is_pop, number == sp ? SONDE_UNKNOWN : number, sp,
                 (is_pop ? 28 : -4) - 4 * (int64_t)number);
    add(instruction->decoded, sp, sp, is_pop ? 32 : -32);
}

static void decode_iret(const struct instruction *instruction)
{
    struct sonde_decoded *decoded = instruction->decoded;
    int64_t word = instruction->cpu->word_size;
    unsigned sp = instruction->cpu->stack_pointer;
    decoded->effects = SONDE_RETURNS_FROM_TRAP;
    transfer(decoded, true, SONDE_TRAP_PC, sp, 0);
    transfer(decoded, true, SONDE_TRAP_SELECTOR, sp, word);
    move(decoded, word == 8 ? SONDE_MOVE_LOADS : SONDE_MOVE_ADDS, sp, sp, 3 * word);
}

static bool decode_stack_use(const struct instruction *instruction)
{
    const struct sonde_cpu *cpu = instruction->cpu;
    unsigned opcode = instruction->operands.opcode;
    bool is_segment = (opcode & ~0x19u) == 0x06 || (opcode & ~0x09u) == SONDE_X86_TWO_BYTES + 0xa0;
    if ((opcode & ~0xfu) == 0x50)
        push_or_pop(instruction, opcode & 8, instruction->reg);
    else if (is_segment || opcode == 0x9c || opcode == 0x9d || opcode == 0x8f) /* flags, memory */
        push_or_pop(instruction, opcode & 1, SONDE_UNKNOWN);
    else if (opcode == 0x68 || opcode == 0x6a ||
             (opcode == 0xff && (instruction->operands.reg & 7) == 6))
        push_or_pop(instruction, false, SONDE_UNKNOWN);
    else if (opcode == 0x60 || opcode == 0x61)
        push_or_pop_all(instruction, opcode & 1);
    else if (opcode == 0xcf)
        decode_iret(instruction);
    else if (opcode == 0xc9) { /* leave */
        add(instruction->decoded, cpu->stack_pointer, cpu->frame_pointer, 0);
        push_or_pop(instruction, true, cpu->frame_pointer);
    }
    return instruction->decoded->move_count;
}

/* Arithmetic, mov, lea and the like, as far as they write a register or a word of memory. */
static void decode_data(const struct instruction *instruction)
{
    struct sonde_decoded *decoded = instruction->decoded;
    const struct sonde_x86_operands *operands = &instruction->operands;
    unsigned opcode = operands->opcode, reg = instruction->reg, group = operands->reg & 7;
    unsigned other = instruction->other;
    bool is_whole = operands->size == instruction->cpu->word_size;
    unsigned source = is_whole ? other : SONDE_UNKNOWN;
    bool computes = opcode < 0x38 && operands->has_modrm && opcode & 1;
    if ((opcode == 0x89 || opcode == 0x8b) && operands->is_in_memory)
        transfer(decoded, opcode & 2, reg, source, operands->displacement);
    else if (opcode == 0x89)
        add(decoded, other, is_whole ? reg : SONDE_UNKNOWN, 0);
    else if (opcode == 0x8b || opcode == 0x8d)
        add(decoded, reg, source, operands->displacement);
    else if (opcode == 0xa1 || opcode == 0xa3) /* between eax and an address */
        transfer(decoded, opcode == 0xa1, 0, is_whole ? SONDE_ZERO : SONDE_UNKNOWN,
                 operands->immediate);
    else if ((opcode & ~7u) == 0xb8 || (computes && opcode & 2) || opcode == 0x87)
        clobber(decoded, reg);
    if (operands->is_in_memory)
        return;
    if ((opcode == 0x81 || opcode == 0x83) && group != 7) /* 0 adds, 5 subtracts, 7 compares */
        add(decoded, other, group == 0 || group == 5 ? source : SONDE_UNKNOWN,
            group == 0 ? operands->immediate : -operands->immediate);
    else if ((computes && !(opcode & 2)) || opcode == 0x87 || opcode == 0xc7)
        clobber(decoded, other);
}

static unsigned effects_of(struct sonde_x86_instruction found, unsigned opcode)
{
    static const unsigned effects[] = {
        [SONDE_FLOW_CONDITIONAL] = SONDE_BRANCHES,
        [SONDE_FLOW_JUMP] = SONDE_JUMPS,
        [SONDE_FLOW_CALL] = SONDE_CALLS,
        [SONDE_FLOW_RETURN] = SONDE_RETURNS,
    };
    if (opcode == 0x00 || opcode == 0x90 || opcode == 0xcc || opcode == SONDE_X86_TWO_BYTES + 0x1f)
        return SONDE_IS_PADDING;
    if (!found.size || opcode == SONDE_X86_TWO_BYTES + 0x0b || /* ud2 */
        (found.flow == SONDE_FLOW_JUMP && found.is_indirect))
        return SONDE_GOES_ASTRAY;
    return effects[found.flow];
}

static void decode_x86(const struct sonde_cpu *cpu, struct sonde_bytes *cursor,
                       struct sonde_decoded *decoded)
{
    struct instruction instruction = {.cpu = cpu, .decoded = decoded};
    struct sonde_x86_operands *operands = &instruction.operands;
    struct sonde_x86_instruction found =
        sonde_x86_decode_operands(cursor->at, sonde_bytes_left(cursor), cpu->word_size, operands);
    unsigned opcode = operands->opcode;
    sonde_bytes_take(cursor, SONDE_MAX(found.size, 1));
    decoded->effects = effects_of(found, opcode);
    if (found.flow != SONDE_FLOW_NEXT && !found.is_indirect)
        decoded->distance = (int64_t)found.distance + found.size;
    instruction.reg = dwarf_number(cpu, operands->reg);
    instruction.other = dwarf_number(cpu, operands->base);
    if (instruction.other == SONDE_INSTRUCTION_ADDRESS)
        operands->displacement += found.size;
    if (opcode == SONDE_X86_TWO_BYTES + 0x07 || opcode == SONDE_X86_TWO_BYTES + 0x35) {
        return_from_trap(decoded, SONDE_UNKNOWN, 0); /* sysret and sysexit go to ring 3 */
        add(decoded, SONDE_TRAP_SELECTOR, SONDE_ZERO, 3);
    } else if (opcode == 0x8d && instruction.reg == instruction.other && !operands->displacement) {
        decoded->effects = SONDE_IS_PADDING;
    } else if (found.size && !decode_stack_use(&instruction)) {
        decode_data(&instruction);
    }
}

static void decode_x86_64(struct sonde_bytes *cursor, struct sonde_decoded *decoded)
{
    decode_x86(&sonde_cpu_x86_64, cursor, decoded);
}

static void decode_i386(struct sonde_bytes *cursor, struct sonde_decoded *decoded)
{
    decode_x86(&sonde_cpu_i386, cursor, decoded);
}

static const char *const prefixes[] = {"x86_64-linux-gnu-", "x86_64-elf-", "i686-linux-gnu-",
                                       "i686-elf-",         "i386-elf-",   NULL};

const struct sonde_cpu sonde_cpu_x86_64 = {
    .name = "x86_64",
    .qemu_target = "x86_64",
    .machine = 62,
    .word_size = 8,
    .binutils_prefixes = prefixes,
    .relocations = (const struct sonde_relocation[]){{1, 64, SONDE_RELOCATION_SETS},
                                                     {10, 32, SONDE_RELOCATION_SETS},
                                                     {0}},
    .linux_syscalls = SONDE_SYSCALLS_X86_64,
    .register_count = 16,
    .stack_pointer = 7,
    .frame_pointer = 6,
    .return_register = 16,
    .preserved_registers = REGISTER_RANGE(3, 3) | REGISTER_RANGE(6, 7) | REGISTER_RANGE(12, 15),
    .decode = decode_x86_64,
    .signal_layout =
        &(const struct sonde_signal_layout){
            40, 16, (const uint8_t[]){13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7}},
    .gdb_layouts =
        (const struct sonde_gdb_layout[]){
            {LEAST_WIDE_BLOCK, 8,
             16, (const uint8_t[]){0, 3, 2, 1, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}},
            {0},
        },
};

const struct sonde_cpu sonde_cpu_i386 = {
    .name = "i386",
    .qemu_target = "i386",
    .machine = 3,
    .word_size = 4,
    .binutils_prefixes = prefixes,
    .relocations = (const struct sonde_relocation[]){{1, 32, SONDE_RELOCATION_SETS}, {0}},
    .register_count = 8,
    .stack_pointer = 4,
    .frame_pointer = 5,
    .return_register = 8,
    .preserved_registers = REGISTER_RANGE(3, 7),
    .decode = decode_i386,
    .gdb_layouts =
        (const struct sonde_gdb_layout[]){
            {LEAST_WIDE_BLOCK, 8, 16, (const uint8_t[]){0, 2, 3, 1, 7, 6, 4, 5}},
            {0, 4, 8, NULL},
            {0},
        },
};
