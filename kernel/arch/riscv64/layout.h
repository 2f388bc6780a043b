/* Constants that riscv64's C and assembly share. */
#ifndef ARCH_LAYOUT_H
#define ARCH_LAYOUT_H

#define DIRECT_MAP 0xffffffc000000000
#define KERNEL_BASE 0xffffffff80000000
#define KERNEL_OFFSET 0xffffffff00000000 /* virtual minus physical address, in the image */
#define USER_END 0x3ffffff000
#define SATP_SV39 0x8000000000000000

#define STATUS_INTERRUPTS 0x2
#define STATUS_HAD_INTERRUPTS 0x20
#define STATUS_FROM_KERNEL 0x100
#define STATUS_FPU_ON 0x6000

/* Bits of sie and sip. The timer's stays on: that interrupt takes the samples. */
#define SOFTWARE_INTERRUPT 0x2
#define TIMER_INTERRUPT 0x20
#define EXTERNAL_INTERRUPT 0x200
#define OVERFLOW_INTERRUPT 0x2000 /* a counter's, which stays on too */
#define ORDINARY_INTERRUPTS (SOFTWARE_INTERRUPT | EXTERNAL_INTERRUPT)

#define CAUSE_BREAKPOINT 3
#define CAUSE_SOFTWARE 0x8000000000000001
#define CAUSE_TIMER 0x8000000000000005
#define CAUSE_EXTERNAL 0x8000000000000009
#define CAUSE_OVERFLOW 0x800000000000000d

/* Offsets in struct thread and struct sonde_counts. */
#define THREAD_COUNTS 8
#define COUNTS_INSTRUCTIONS 24
#define COUNTS_CYCLES 32
#define COUNTS_INSTRUCTION_OFFSET 40
#define COUNTS_CYCLE_OFFSET 48

/* Offsets in struct trap_frame. Register xN is at 8 * N. */
#define FRAME_PC 0
#define FRAME_SP 16
#define FRAME_TP 32
#define FRAME_T0 40
#define FRAME_S0 64
#define FRAME_STATUS 256
#define FRAME_ENABLED 264
#define FRAME_SIZE 288

#endif
