/* A kernel that knows nothing of Sonde, and spends 60, 30 and 10 percent of its instructions in
 * three functions. */

#if defined(__x86_64__) || defined(__i386__)
#define COUNT_DOWN "dec %0; jnz 1b"
#elif defined(__riscv)
#define COUNT_DOWN "addi %0, %0, -1; bnez %0, 1b"
#else
#define COUNT_DOWN "subs %0, %0, #1; bne 1b"
#endif

/* Runs that many instructions, in a loop of ten. */
static inline __attribute__((always_inline)) void run(unsigned long instructions)
{
    unsigned long rounds = instructions / 10;
    __asm__ volatile("1: .rept 8\n nop\n .endr\n" COUNT_DOWN : "+r"(rounds) : : "cc");
}

/* Follows a call, so that it does not become a jump. */
#define KEEP_FRAME() __asm__ volatile("")

void kernel_main(void);

__attribute__((noinline)) static void sixty(void)
{
    run(18000);
}

__attribute__((noinline)) static void thirty(void)
{
    run(9000);
}

__attribute__((noinline)) static void ten(void)
{
    run(3000);
}

__attribute__((noinline)) static void ninety(void)
{
    sixty();
    thirty();
    KEEP_FRAME();
}

void kernel_main(void)
{
    for (;;) {
        ninety();
        ten();
    }
}
