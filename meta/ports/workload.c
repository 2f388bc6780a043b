/* Work whose true split is known to the instruction. */
#include "example.h"

#if defined(__i386__)
#define COUNT_DOWN "dec %0; jnz 1b"
#elif defined(__riscv)
#define COUNT_DOWN "addi %0, %0, -1; bnez %0, 1b"
#else
#define COUNT_DOWN "subs %0, %0, #1; bne 1b"
#endif

/* One percent of a round is 10,000 turns of a loop of ten instructions. */
static inline __attribute__((always_inline)) void spend(unsigned long percent)
{
    unsigned long turns = percent * 10000;
    __asm__ volatile("1: .rept 8\n nop\n .endr\n" COUNT_DOWN : "+r"(turns) : : "cc");
}

__attribute__((noinline)) static void parse(void)
{
    spend(50);
}

__attribute__((noinline)) static void checksum(void)
{
    spend(30);
}

void handle_requests(void)
{
    parse();
    checksum();
    __asm__ volatile(""); /* or the last call would become a jump, and lose its caller */
}

void flush_log(void)
{
    spend(20);
}
