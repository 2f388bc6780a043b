/* Jumps out of nested calls. The signal mask is left as it is. */
#ifndef _SETJMP_H
#define _SETJMP_H

/* Room for riscv64's callee-saved registers, the larger set. */
typedef long jmp_buf[26];

int setjmp(jmp_buf saved) __attribute__((returns_twice));
_Noreturn void longjmp(jmp_buf saved, int value);

#endif
