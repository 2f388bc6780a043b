#include "../../machine/kernels/riscv64.S"
#include "function.inc"

#if __riscv_xlen == 64
#define STORE sd
#define LOAD ld
#define WORD 8
#else
#define STORE sw
#define LOAD lw
#define WORD 4
#endif

    .macro move_all operation
    .irp n, 1, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    \operation x\n, \n * WORD(sp)
    .endr
    .endm

    .macro move_kept operation, base
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
    \operation s\n, \n * WORD(\base)
    .endr
    \operation ra, 12 * WORD(\base)
    .endm

    .text
/* Every trap's frame goes on one stack, if frames are copied; or else on the task's. */
    .balign 4
function vectors
    csrrw t0, mscratch, t0
    lui t0, %hi(COPIES)
    addi t0, t0, %lo(COPIES)
    beqz t0, 1f
    la t0, stack_top - 4096
    j 2f
1:  addi t0, sp, -32 * WORD
2:  STORE sp, 2 * WORD(t0)
    mv sp, t0
    csrr t0, mscratch
    move_all STORE
    csrr s0, mepc
    csrr t0, mcause
    bltz t0, 3f
    addi s0, s0, 4
    j 4f
3:  call on_tick
4:  STORE s0, 0(sp)
    mv a0, sp
    call schedule
    mv sp, a0
    LOAD t0, 0(sp)
    csrw mepc, t0
    li t0, 0x1880
    csrs mstatus, t0
    move_all LOAD
    LOAD sp, 2 * WORD(sp)
    mret

function spin
1:  addi a0, a0, -1
    bnez a0, 1b
    ret

function switch_stack
    addi sp, sp, -16 * WORD
    move_kept STORE, sp
    STORE sp, 0(a0)
    mv sp, a1
    move_kept LOAD, sp
    addi sp, sp, 16 * WORD
    ret

function save_point
    move_kept STORE, a0
    STORE sp, 13 * WORD(a0)
    li a0, 0
    ret

function jump_to_point
    move_kept LOAD, a0
    LOAD sp, 13 * WORD(a0)
    ret

function system_call
    ecall
    ret

function mask_interrupts
    csrw mie, zero
    ret

function halt
    wfi
    ret
