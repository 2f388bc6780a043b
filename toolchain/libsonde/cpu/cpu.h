/* One descriptor for each CPU: all that the host side knows about it. */
#ifndef SONDE_CPU_CPU_H
#define SONDE_CPU_CPU_H

#include "cpu/instruction.h"

/* Where the registers lie in a gdb stub's reply to "g", counted in slots. */
struct sonde_gdb_layout {
    unsigned least_size; /* of the reply, in bytes */
    uint8_t slot_size, pc_slot;
    const uint8_t *slots; /* by DWARF number; NULL where the two agree */
};

enum sonde_relocation_operation {
    SONDE_RELOCATION_SETS,
    SONDE_RELOCATION_ADDS,
    SONDE_RELOCATION_SUBTRACTS
};

/* A kind of relocation that occurs in a module's debug sections. */
struct sonde_relocation {
    uint16_t type;
    uint8_t bits, operation;
};

enum sonde_syscall_table {
    SONDE_SYSCALLS_UNKNOWN,
    SONDE_SYSCALLS_X86_64,
    SONDE_SYSCALLS_GENERIC
};

/* A register that says where traps enter. */
struct sonde_vector_register {
    uint8_t number, trap_pc; /* special registers: itself, and where its traps leave the pc */
    uint8_t count, spacing;  /* of the entries in its table, which lie so many bytes apart */
    uint8_t table_bit;       /* if it has one and that is clear, there is only the first entry */
};

/* Where Linux puts the interrupted registers, from the stack pointer once a handler has returned.
 */
struct sonde_signal_layout {
    uint16_t offset;
    uint8_t pc_slot;
    const uint8_t *slots; /* in words, by DWARF number; NULL where the two agree */
};

struct sonde_cpu {
    const char *name;        /* as in recordings and after --arch */
    const char *qemu_target; /* what follows "qemu-system-" */
    uint16_t machine;        /* ELF's number for it */
    uint8_t word_size;
    const char *const *binutils_prefixes;       /* most likely first; NULL-terminated */
    const struct sonde_relocation *relocations; /* ends with one of 0 bits */
    enum sonde_syscall_table linux_syscalls;

    /* Registers, by DWARF number. */
    uint8_t register_count; /* of integer registers, which are numbered from 0 */
    uint8_t stack_pointer, frame_pointer, return_register;
    const struct sonde_gdb_layout *gdb_layouts; /* the first that fits; ends with a zeroed one */

    uint64_t preserved_registers; /* a bit for each that a call leaves alone */

    /* Frames. */
    bool has_link_register; /* else a call pushes the return address */
    int8_t frame_record;   /* words from the frame pointer to its saved value; the return follows */
    bool has_leaf_records; /* a leaf's record holds no return address */
    bool describes_frames_by_sp; /* its call-frame information does, even with a frame record */
    uint8_t mode_bits;           /* low bits of a code pointer that choose the instruction set */
    const struct sonde_cpu *without_mode_bits; /* the CPU in that set; NULL if it has only one */
    /* Steps over one instruction. Call it through sonde_decode(). */
    void (*decode)(struct sonde_bytes *code, struct sonde_decoded *decoded);

    /* Traps. Their frames are found by following the code that returns from them. */
    const char *special_registers[SONDE_MOST_SPECIAL_REGISTERS]; /* that it uses, by gdb's names */
    struct sonde_vector_register vectors[2];
    const struct sonde_signal_layout *signal_layout; /* NULL if it is not known */
    bool has_exception_returns; /* Cortex-M: the CPU stacks a frame, and marks the link register */
};

extern const struct sonde_cpu sonde_cpu_x86_64, sonde_cpu_i386, sonde_cpu_riscv64,
    sonde_cpu_riscv32, sonde_cpu_aarch64, sonde_cpu_arm;
/* NULL-terminated. */
extern const struct sonde_cpu *const sonde_cpus[];

/* Each gives NULL for a CPU that has no descriptor. */
const struct sonde_cpu *sonde_cpu_for_machine(uint64_t machine, unsigned word_size);
const struct sonde_cpu *sonde_cpu_named(const char *name);

struct sonde_decoded sonde_decode(const struct sonde_cpu *cpu, struct sonde_bytes *code);

/* The low `bits` (1 to 64) of a value, as a signed number. */
static inline int64_t sonde_sign_extend(uint64_t value, unsigned bits)
{
    unsigned unused = -bits % 64;
    return (int64_t)(value << unused) >> unused;
}

static inline int64_t sonde_bytes_signed(struct sonde_bytes *bytes, unsigned size)
{
    return sonde_sign_extend(sonde_bytes_integer(bytes, size), 8 * size);
}

/* Wraps a value as the CPU's registers would. */
static inline uint64_t sonde_cpu_word(const struct sonde_cpu *cpu, uint64_t value)
{
    return cpu->word_size == 4 ? (uint32_t)value : value;
}

/* The address that a code pointer stands for. `cpu` may be NULL. */
static inline uint64_t sonde_cpu_code_address(const struct sonde_cpu *cpu, uint64_t value)
{
    return cpu ? value & ~(uint64_t)cpu->mode_bits : value;
}

#endif
