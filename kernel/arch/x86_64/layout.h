/* Constants that x86-64's C and assembly share. */
#ifndef ARCH_LAYOUT_H
#define ARCH_LAYOUT_H

#define DIRECT_MAP 0xffff800000000000
#define KERNEL_BASE 0xffffffff80000000
#define KERNEL_OFFSET KERNEL_BASE /* virtual minus physical address, in the image */
#define USER_END 0x7ffffffff000

#define KERNEL_CODE 0x08
#define KERNEL_DATA 0x10
#define USER_DATA 0x1b
#define USER_CODE 0x23
#define TASK_SELECTOR 0x28

#define VECTOR_DEBUG 1
#define VECTOR_NMI 2
#define VECTOR_BREAKPOINT 3
#define VECTOR_INVALID 6 /* which is what a probe's breakpoint raises */
#define VECTOR_DOUBLE_FAULT 8
#define VECTOR_PAGE_FAULT 14
#define VECTOR_TIMER 32
#define VECTOR_CPU 33
#define VECTOR_UART 34
#define VECTOR_SPURIOUS 47
#define VECTOR_COUNT 48
#define VECTOR_STUB_SIZE 16

#define MSR_EFER 0xc0000080
#define MSR_STAR 0xc0000081
#define MSR_LSTAR 0xc0000082
#define MSR_SYSCALL_MASK 0xc0000084
#define MSR_FS_BASE 0xc0000100
#define MSR_GS_BASE 0xc0000101

/* Offsets in struct trap_frame. */
#define FRAME_RBP 112
#define FRAME_VECTOR 120
#define FRAME_RIP 136
#define FRAME_CS 144
#define FRAME_RSP 160
#define FRAME_SIZE 176

#endif
