/* The ways into the port that C cannot express. */
#define STACK_SHIFT 12
#define SAVED_REGISTERS 1, 5, 6, 7, 8, 10, 11, 12, 13, 14, 15, 16, 17, 28, 29, 30, 31

    .macro function name
    .globl \name
    .type \name, @function
\name:
    .endm

/* The machine-mode timer interrupts the kernel even where it has its own interrupts off. mscratch
 * points to two spare words, whether xv6 or the port has set it. */
    .balign 4
function __wrap_timervec
    csrrw a0, mscratch, a0
    sd sp, 0(a0)
    sd tp, 8(a0)
    csrr tp, mhartid
    addi tp, tp, 1
    slli tp, tp, STACK_SHIFT
    lla sp, profile_stacks - 256
    add sp, sp, tp
    csrrw a0, mscratch, a0
    .irp n, SAVED_REGISTERS
    sd x\n, 8 * \n(sp)
    .endr
    csrr tp, mhartid
    csrr a0, mepc
    csrr a1, mscratch
    ld a1, 0(a1)
    mv a2, s0
    mv a3, ra
    call profile_on_timer
    .irp n, SAVED_REGISTERS
    ld x\n, 8 * \n(sp)
    .endr
    csrr sp, mscratch
    ld tp, 8(sp)
    ld sp, 0(sp)
    mret

/* Stacks end at main, which nothing has called. */
function __wrap_main
    li s0, 0
    call profile_start_cpu
    li ra, 0
    tail __real_main

/* An odd frame pointer marks what sonde_port_trap needs: the interrupted pc, fp and ra. */
function __wrap_kerneltrap
    ld t0, 0(sp) /* where kernelvec has saved ra */
    addi sp, sp, -32
    csrr t1, sepc
    sd t1, 0(sp)
    sd s0, 8(sp)
    sd t0, 16(sp)
    sd ra, 24(sp)
    ori s0, sp, 1
    call __real_kerneltrap
    ld s0, 8(sp)
    ld ra, 24(sp)
    addi sp, sp, 32
    ret
