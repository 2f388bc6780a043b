/*
 * Into the kernel and out again, and from one thread to another.
 * A trap builds a struct trap_frame and sets s0 to its address plus 1, which tells a stack walk
 * that a trap lies here. The user's frame is at the very top of the thread's kernel stack.
 * In the kernel, tp holds the struct cpu and sscratch is 0; in user mode, sscratch holds it.
 */
#include "arch/assembly.h"
#include "layout.h"
#include "scheduler/offsets.h"

/* All but sp, tp, t0 and s0. */
#define PLAIN_REGISTERS 1, 3, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, \
    25, 26, 27, 28, 29, 30, 31
#define KEPT_REGISTERS 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
#define SWITCH_FRAME_SIZE 112
#define SWITCH_FRAME_RA 96

/* The instructions here from a counter's reading on the way out to its next on the way in. */
#define COUNTED_INSTRUCTIONS 65

/* Stores a counter's register less a field of the thread's counts, and less `bias`. */
.macro rebase counter, from, to, bias, counts, value, old
    csrr \value, \counter
    ld \old, \from(\counts)
    sub \value, \value, \old
    addi \value, \value, -\bias
    sd \value, \to(\counts)
.endm

    .text
    .balign 4
function trap_entry
    .cfi_undefined ra
    csrrw tp, sscratch, tp
    bnez tp, 1f
    csrr tp, sscratch
    sd sp, CPU_SCRATCH(tp)
    j 2f
1:  sd sp, CPU_SCRATCH(tp)
    ld sp, CPU_STACK_TOP(tp)
2:  addi sp, sp, -FRAME_SIZE
    .irp n, 5, 8, PLAIN_REGISTERS
    sd x\n, 8 * \n(sp)
    .endr
    ld t0, CPU_SCRATCH(tp)
    sd t0, FRAME_SP(sp)
    csrrw t0, sscratch, zero
    sd t0, FRAME_TP(sp)
    csrr t0, sepc
    sd t0, FRAME_PC(sp)
    csrr t0, sstatus
    sd t0, FRAME_STATUS(sp)
    andi t0, t0, STATUS_FROM_KERNEL
    bnez t0, 6f
    ld t1, CPU_THREAD(tp)
    ld t1, THREAD_COUNTS(t1)
    rebase instret, COUNTS_INSTRUCTION_OFFSET, COUNTS_INSTRUCTIONS, COUNTED_INSTRUCTIONS, t1, t0, t2
    rebase cycle, COUNTS_CYCLE_OFFSET, COUNTS_CYCLES, COUNTED_INSTRUCTIONS, t1, t0, t2
6:  li t0, ORDINARY_INTERRUPTS
    csrrc t0, sie, t0
    sd t0, FRAME_ENABLED(sp)
    addi s0, sp, 1
    mv a0, sp
    csrr a1, scause
    li t0, CAUSE_TIMER
    andi t1, a1, ~(CAUSE_TIMER ^ CAUSE_OVERFLOW)
    bne t1, t0, 3f
    call trap_timer
    j return_from_trap

3:  li t0, CAUSE_BREAKPOINT
    bne a1, t0, 5f
    call trap_breakpoint
    j return_from_trap

    /* From here on the timer can interrupt, so samples see the code that follows. */
5:  csrr a2, stval
    csrsi sstatus, STATUS_INTERRUPTS
    call trap_handle
    nop /* for a return's breakpoint, which its own trap must not run into */
return_from_trap:
    .irp n, PLAIN_REGISTERS
    ld x\n, 8 * \n(sp)
    .endr
    ld t0, FRAME_STATUS(sp)
    csrw sstatus, t0
    andi t0, t0, STATUS_FROM_KERNEL
    bnez t0, 4f
    csrw sscratch, tp
    ld s0, CPU_THREAD(tp)
    ld s0, THREAD_COUNTS(s0)
    rebase instret, COUNTS_INSTRUCTIONS, COUNTS_INSTRUCTION_OFFSET, 0, s0, t0, tp
    rebase cycle, COUNTS_CYCLES, COUNTS_CYCLE_OFFSET, 0, s0, t0, tp
4:  ld t0, FRAME_ENABLED(sp)
    csrs sie, t0
    ld t0, FRAME_PC(sp)
    csrw sepc, t0
    ld t0, FRAME_T0(sp)
    ld s0, FRAME_S0(sp)
    ld tp, FRAME_TP(sp)
    ld sp, FRAME_SP(sp)
    sret
end trap_entry

/* switch_stacks() returns here in a new thread, just below its user frame. */
function thread_entry
    .cfi_undefined ra
    addi s0, sp, 1
    call thread_begin
    j return_from_trap
end thread_entry

function switch_stacks
    addi sp, sp, -SWITCH_FRAME_SIZE
    .cfi_def_cfa_offset SWITCH_FRAME_SIZE
    sd ra, SWITCH_FRAME_RA(sp)
    .irp n, KEPT_REGISTERS
    sd s\n, 8 * \n(sp)
    .endr
    sd sp, (a0)
    sd a2, CPU_STACK_TOP(tp)
    mv sp, a1
    ld s0, 0(sp)
    ld ra, SWITCH_FRAME_RA(sp)
    .irp n, KEPT_REGISTERS
    ld s\n, 8 * \n(sp)
    .endr
    addi sp, sp, SWITCH_FRAME_SIZE
    .cfi_def_cfa_offset 0
    ret
end switch_stacks

.macro for_each_fpu_register instruction
    .irp n, KEPT_REGISTERS, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    \instruction f\n, 8 * \n(a0)
    .endr
.endm

    .option arch, +d
function fpu_save
    for_each_fpu_register fsd
    frcsr t0
    sw t0, 8 * 32(a0)
    ret
end fpu_save

function fpu_load
    for_each_fpu_register fld
    lw t0, 8 * 32(a0)
    fscsr t0
    ret
end fpu_load
