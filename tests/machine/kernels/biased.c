/* A PC kernel whose two functions run as many instructions each. One of them talks to a device. */
#define ROUNDS 1000000

void kernel_main(void);

__attribute__((noinline)) static void compute(void)
{
    unsigned rounds = ROUNDS;
    __asm__ volatile("1: inc %%eax; dec %0; jnz 1b" : "+c"(rounds) : : "eax", "cc");
}

__attribute__((noinline)) static void poll_device(void)
{
    unsigned rounds = ROUNDS;
    __asm__ volatile("1: inb %%dx, %%al; dec %0; jnz 1b" : "+c"(rounds) : "d"(0x3fd) : "eax", "cc");
}

void kernel_main(void)
{
    for (;;) {
        compute();
        poll_device();
    }
}
