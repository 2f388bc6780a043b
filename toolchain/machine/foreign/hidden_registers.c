/* Only the guest can read these, so it is lent an instruction, or put into another mode. */
#include "machine/foreign/hidden_registers.h"

#include "machine/system.h"

#include <inttypes.h>

enum {
    PROCESS_STACK = SONDE_FIRST_SPECIAL,
    INTERRUPTED_STACK,
    INTERRUPTED_LINK,
    CORTEX_EXCEPTION = 0x1ff,
    IT_STATE = 0x0600fc00,
    MODE = 0x1f,
    THUMB_STATE = 0x20,
    PATIENCE_MS = 500
};

/* Runs four bytes in place of the next instruction, and gives what they put into r0. */
static bool borrow(struct debuggee *debuggee, const struct registers *registers,
                   const char *instruction, const char *status_name, uint64_t status,
                   uint64_t *value)
{
    struct gdb *gdb = &debuggee->gdb;
    const char *reply = gdb_ask(gdb, NULL, "m%" PRIx64 ",4", registers->pc);
    if (!reply || strlen(reply) != strlen(instruction))
        return false;
    char *code = sonde_format("%s", reply);
    uint64_t pc;
    gdb_ask(gdb, NULL, "M%" PRIx64 ",4:%s", registers->pc, instruction);
    debuggee_write_register(debuggee, status_name, status & ~(uint64_t)IT_STATE);
    reply = gdb_ask(gdb, NULL, "m%" PRIx64 ",4", registers->pc);
    bool has_run = reply && strcmp(reply, instruction) == 0 &&
                   gdb_step(gdb, PATIENCE_MS * NS_PER_MS) &&
                   debuggee_read_register(debuggee, "pc", &pc) && pc == registers->pc + 4 &&
                   debuggee_read_register(debuggee, "r0", value);
    gdb_ask(gdb, NULL, "M%" PRIx64 ",4:%s", registers->pc, code);
    debuggee_write_register(debuggee, "r0", registers->values[0]);
    debuggee_write_register(debuggee, "pc", registers->pc);
    debuggee_write_register(debuggee, status_name, status);
    free(code);
    return has_run;
}

/* Each mode has a stack pointer and a link register of its own. */
static bool fetch_interrupted_mode(struct debuggee *debuggee, uint64_t status,
                                   struct registers *registers)
{
    const char *mrs_r0_spsr = status & THUMB_STATE ? "fff30080" : "00004fe1";
    uint64_t saved, stack, link;
    if (!borrow(debuggee, registers, mrs_r0_spsr, "cpsr", status, &saved) ||
        (saved & MODE) == (status & MODE))
        return false;
    debuggee_write_register(debuggee, "cpsr", (status & ~(uint64_t)MODE) | (saved & MODE));
    bool is_read = debuggee_read_register(debuggee, "sp", &stack) &&
                   debuggee_read_register(debuggee, "lr", &link) &&
                   stack != registers->values[sonde_cpu_arm.stack_pointer];
    debuggee_write_register(debuggee, "cpsr", status);
    if (is_read) {
        registers_set(registers, INTERRUPTED_STACK, stack);
        registers_set(registers, INTERRUPTED_LINK, link);
    }
    return is_read;
}

bool fetch_hidden_registers(struct debuggee *debuggee, struct registers *registers)
{
    static const char mrs_r0_psp[] = "eff30980";
    uint64_t status, stack;
    if (debuggee->cpu_count > 1 || registers->valid >> SONDE_FIRST_SPECIAL)
        return false;
    if (debuggee_read_register(debuggee, "cpsr", &status))
        return fetch_interrupted_mode(debuggee, status, registers);
    if (!debuggee_read_register(debuggee, "xpsr", &status) || !(status & CORTEX_EXCEPTION) ||
        !borrow(debuggee, registers, mrs_r0_psp, "xpsr", status, &stack))
        return false;
    registers_set(registers, PROCESS_STACK, stack);
    return true;
}
