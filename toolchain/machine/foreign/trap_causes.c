/* Puts each CPU's codes for a trap into words. */
#include "machine/foreign/traps.h"

#include "base/text.h"

#include <inttypes.h>

#define ENTRY(table, index) ((index) < SONDE_COUNT(table) ? (table)[index] : NULL)

static char *describe_x86(const struct trap *trap)
{
    enum {
        FIRST_WITH_SELECTOR = 10,
        LAST_WITH_SELECTOR = 13,
        PAGE_FAULT = 14,
        IS_PRESENT = 1,
        IS_WRITE = 2,
        IS_RESERVED = 8,
        IS_FETCH = 16,
        IS_IN_IDT = 2,
        SELECTOR_SHIFT = 3,
    };
    static const char *const names[] = {
        [0] = "a divide error (#DE)",
        [3] = "a breakpoint (#BP)",
        [4] = "an overflow (#OF)",
        [5] = "a bound range exception (#BR)",
        [6] = "an invalid opcode (#UD)",
        [7] = "a use of the disabled FPU (#NM)",
        [8] = "a double fault (#DF)",
        [10] = "an invalid TSS (#TS)",
        [11] = "a segment that is not present (#NP)",
        [12] = "a stack fault (#SS)",
        [13] = "a general protection fault (#GP)",
        [16] = "a floating-point error (#MF)",
        [17] = "an alignment check (#AC)",
        [18] = "a machine check (#MC)",
        [19] = "a SIMD floating-point error (#XM)",
    };
    const char *name = ENTRY(names, trap->number);
    uint64_t code = trap->syndrome;
    if (trap->kind == TRAP_ORDINARY)
        return sonde_format("%sinterrupt %" PRIu64, trap->is_interrupt ? "" : "software ",
                            trap->number);
    if (trap->number == PAGE_FAULT)
        return sonde_format("a page fault %s 0x%" PRIx64 " (%s)",
                            code & IS_WRITE                                          ? "writing"
                            : code & IS_FETCH || trap->address == trap->registers.pc ? "running"
                                                                                     : "reading",
                            trap->address,
                            code & IS_RESERVED  ? "a reserved bit is set"
                            : code & IS_PRESENT ? "not permitted"
                                                : "page not present");
    if (trap->number >= FIRST_WITH_SELECTOR && trap->number <= LAST_WITH_SELECTOR && code)
        return code & IS_IN_IDT ? sonde_format("%s at the IDT, error code 0x%" PRIx64, name, code)
                                : sonde_format("%s for selector 0x%" PRIx64, name,
                                               code >> SELECTOR_SHIFT << SELECTOR_SHIFT);
    return name ? sonde_format("%s", name) : sonde_format("exception %" PRIu64, trap->number);
}

static char *describe_riscv(const struct trap *trap)
{
    enum {
        ILLEGAL_INSTRUCTION = 2
    };
    static const char *const names[] = {
        [0] = "a misaligned instruction",
        [1] = "an instruction access fault",
        [3] = "a breakpoint",
        [4] = "a misaligned load",
        [5] = "a load access fault",
        [6] = "a misaligned store",
        [7] = "a store access fault",
        [12] = "an instruction page fault",
        [13] = "a load page fault",
        [15] = "a store page fault",
        [20] = "a guest's instruction page fault",
        [21] = "a guest's load page fault",
        [23] = "a guest's store page fault",
    };
    const char *name = ENTRY(names, trap->number);
    if (trap->is_interrupt)
        return sonde_format("interrupt %" PRIu64, trap->number);
    if (trap->kind == TRAP_ORDINARY)
        return sonde_format("an ecall (cause %" PRIu64 ")", trap->number);
    if (trap->number == ILLEGAL_INSTRUCTION)
        return sonde_format("an illegal instruction, 0x%" PRIx64 " (cause 2)", trap->address);
    return sonde_format("%s at 0x%" PRIx64 " (cause %" PRIu64 ")", name ? name : "an exception",
                        trap->kind == TRAP_BREAKPOINT ? trap->registers.pc : trap->address,
                        trap->number);
}

static char *describe_aarch64(const struct trap *trap)
{
    enum {
        CLASS_SHIFT = 26,
        CLASS_MASK = 0x3f,
        INSTRUCTION_ABORT = 0x20,
        DATA_ABORT = 0x24,
        IS_WRITE = 0x40,
        STATUS_MASK = 0x3f,
        ALIGNMENT = 0x21,
    };
    static const char *const classes[] = {
        [0x00] = "an undefined instruction",
        [0x07] = "a use of the disabled FPU",
        [0x0e] = "an illegal execution state",
        [0x15] = "a system call",
        [0x18] = "a trapped system register",
        [0x19] = "a use of the disabled SVE",
        [0x1c] = "a failed pointer authentication",
        [0x22] = "a misaligned pc",
        [0x26] = "a misaligned stack pointer",
        [0x2c] = "a floating-point exception",
        [0x2f] = "a system error",
        [0x3c] = "a breakpoint instruction",
    };
    static const char *const aborts[] = {"address size fault", "translation fault",
                                         "access flag fault",  "permission fault",
                                         "external abort",     "external abort"};
    uint64_t syndrome = trap->syndrome, class = syndrome >> CLASS_SHIFT & CLASS_MASK;
    uint64_t status = syndrome & STATUS_MASK;
    const char *name = ENTRY(classes, class);
    const char *reason = status == ALIGNMENT ? "alignment fault" : ENTRY(aborts, status / 4);
    if (trap->is_interrupt)
        return sonde_format("an interrupt");
    if ((class & ~1) == DATA_ABORT || (class & ~1) == INSTRUCTION_ABORT)
        return sonde_format("%s 0x%" PRIx64 " (%s, ESR 0x%" PRIx64 ")",
                            (class & ~1) == INSTRUCTION_ABORT ? "an instruction abort at"
                            : syndrome & IS_WRITE             ? "a data abort writing"
                                                              : "a data abort reading",
                            trap->address, reason ? reason : "other fault", syndrome);
    return sonde_format("%s (ESR 0x%" PRIx64 ")", name ? name : "an exception", syndrome);
}

/* The bits of a Cortex-M's CFSR, causes before their consequences. */
static const struct {
    const char *name, *meaning;
    unsigned bit;
    bool has_address;
} statuses[] = {
    {"DACCVIOL", "a MemManage fault on data", 1, true},
    {"PRECISERR", "a bus fault on data", 9, true},
    {"IACCVIOL", "a MemManage fault on an instruction", 0, false},
    {"IBUSERR", "a bus fault on an instruction", 8, false},
    {"IMPRECISERR", "an imprecise bus fault", 10, false},
    {"UNDEFINSTR", "an undefined instruction", 16, false},
    {"INVSTATE", "a jump to an address without the Thumb bit", 17, false},
    {"INVPC", "an invalid exception return", 18, false},
    {"NOCP", "a use of the disabled FPU", 19, false},
    {"STKOF", "a stack overflow", 20, false},
    {"UNALIGNED", "an unaligned access", 24, false},
    {"DIVBYZERO", "a division by zero", 25, false},
    {"MSTKERR", "a MemManage fault while stacking, as in a stack overflow", 4, false},
    {"STKERR", "a bus fault while stacking, as in a stack overflow", 12, false},
    {"MUNSTKERR", "a MemManage fault while unstacking", 3, false},
    {"UNSTKERR", "a bus fault while unstacking", 11, false},
};

uint32_t trap_status_bit(const char *name)
{
    for (size_t i = 0; i < SONDE_COUNT(statuses); i++)
        if (sonde_starts_with(name, statuses[i].name))
            return UINT32_C(1) << statuses[i].bit;
    return 0;
}

static char *describe_arm(const struct trap *trap)
{
    static const char *const names[] = {
        [1] = "an undefined instruction",
        [2] = "a system call",
        [3] = "a prefetch abort",
        [4] = "a data abort",
        [5] = "an interrupt",
        [7] = "a breakpoint instruction",
    };
    /* For these the log names the exception and no bit. */
    static const char *const implied[] = {
        [17] = "NOCP", [18] = "INVSTATE", [19] = "STKOF", [22] = "UNALIGNED", [23] = "DIVBYZERO",
    };
    const char *name = ENTRY(names, trap->number), *bit = ENTRY(implied, trap->number);
    uint64_t status = trap->syndrome | (bit ? trap_status_bit(bit) : 0);
    for (size_t i = 0; i < SONDE_COUNT(statuses); i++) {
        if (!(status >> statuses[i].bit & 1))
            continue;
        return statuses[i].has_address && trap->has_address
                   ? sonde_format("%s at 0x%" PRIx64 " (%s)", statuses[i].meaning, trap->address,
                                  statuses[i].name)
                   : sonde_format("%s (%s)", statuses[i].meaning, statuses[i].name);
    }
    name = name ? name : "a fault";
    return trap->has_address ? sonde_format("%s at 0x%" PRIx64, name, trap->address)
                             : sonde_format("%s", name);
}

char *trap_describe(const struct trap *trap)
{
    static char *(*const describers[])(const struct trap *) = {
        [TRAP_X86] = describe_x86,
        [TRAP_RISCV] = describe_riscv,
        [TRAP_AARCH64] = describe_aarch64,
        [TRAP_ARM] = describe_arm,
    };
    return describers[trap->family](trap);
}
