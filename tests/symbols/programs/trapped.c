/* A task's leaf takes a trap, whose handler does nearly all the work. See trap_stubs.S. */
#define KEPT __attribute__((noinline, used))

#ifndef NEVER_RETURNS
#define NEVER_RETURNS 0
#endif

static volatile unsigned sink;

void handle(void), task(void);

KEPT static void busy(void)
{
    for (unsigned i = 0; i < 20000; i++)
        sink++;
}

KEPT void handle(void)
{
    do
        busy();
    while (NEVER_RETURNS);
    sink++;
}

KEPT static void interrupted(void)
{
#if defined __x86_64__ || defined __i386__
    __asm__ volatile("int $48");
#elif defined __riscv
    __asm__ volatile("ecall");
#else
    __asm__ volatile("svc 0");
#endif
    sink++;
}

KEPT static void middle(void)
{
#ifdef __ARM_FP
    static volatile float real;
    real += 1;
#endif
    interrupted();
    sink++;
}

KEPT void task(void)
{
    for (;;)
        middle();
}
