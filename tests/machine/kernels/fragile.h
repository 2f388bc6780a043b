/* The fragile kernel's serial port and fault vectors, on each CPU. */
#include <stdint.h>

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a type takes none */
#define REGISTER(type, address) (*(volatile type *)(address))

extern const char fault_entry[];

#if defined(__x86_64__) || defined(__i386__)
#define JUMP "jmp"
#define BAD_ADDRESS 0x4000bad0
#define SERIAL_PORT 0x3f8
#define FAULT_VECTORS 15

static inline void put_char(char character)
{
    __asm__ volatile("outb %0, %1" ::"a"(character), "d"((uint16_t)SERIAL_PORT));
}

static inline char read_port(uint16_t port)
{
    char value;
    __asm__ volatile("inb %1, %0" : "=a"(value) : "d"(port));
    return value;
}

static inline char get_char(void)
{
    while (!(read_port(SERIAL_PORT + 5) & 1))
        continue;
    return read_port(SERIAL_PORT);
}

struct __attribute__((packed)) table_pointer {
    uint16_t limit;
    const void *table;
};

/* With status 3, if QEMU has isa-debug-exit. */
static inline void exit_emulator(void)
{
    __asm__ volatile("outb %0, $0xf4" ::"a"((char)1));
}

static inline void remove_handlers(void)
{
    __asm__ volatile("lidt %0" ::"m"((struct table_pointer){0, 0}));
}

static inline void start_machine(void)
{
    static uint16_t gates[FAULT_VECTORS][sizeof(void *)];
    for (int i = 0; i < FAULT_VECTORS; i++) {
        gates[i][0] = (uintptr_t)fault_entry;
        gates[i][1] = 8;      /* the code segment */
        gates[i][2] = 0x8e00; /* an interrupt gate */
        gates[i][3] = (uintptr_t)fault_entry >> 16;
    }
    __asm__ volatile("lidt %0" ::"m"((struct table_pointer){sizeof gates - 1, gates}) : "memory");
#ifdef __x86_64__
    __asm__ volatile(
        "mov %0, %%ss" ::"r"(0)); /* the loader's selector would not survive a return */
#else
    /* One large page maps the first 4 MiB. */
    static const uint64_t segments[] = {0, 0x00cf9a000000ffff};
    static _Alignas(4096) uint32_t pages[1024] = {0x83};
    __asm__ volatile("lgdt %0; mov %1, %%cr3; mov %2, %%cr4; mov %3, %%cr0" ::"m"(
                         (struct table_pointer){sizeof segments - 1, segments}),
                     "r"(pages), "r"(0x10), "r"(0x80000011)
                     : "memory");
#endif
}

#elif defined(__riscv)
#define JUMP "j"
#define BAD_ADDRESS 0x00f0bad0
#define UART 0x10000000
#define UART_IRQ 10
#define PLIC 0x0c000000
#define PLIC_CLAIM REGISTER(uint32_t, PLIC + 0x200004)

static inline void put_char(char character)
{
    REGISTER(char, UART) = character;
}

/* It sleeps until a key comes. Interrupts stay masked, so the key only wakes it. */
static inline char get_char(void)
{
    while (!(REGISTER(char, UART + 5) & 1))
        __asm__ volatile("wfi");
    char key = REGISTER(char, UART);
    PLIC_CLAIM = PLIC_CLAIM;
    return key;
}

static inline void exit_emulator(void)
{
    REGISTER(uint32_t, 0x100000) = 3 << 16 | 0x3333;
}

static inline void remove_handlers(void)
{
    __asm__ volatile("csrw mtvec, zero");
}

static inline void start_machine(void)
{
    unsigned long hart;
    __asm__ volatile("csrr %0, mhartid" : "=r"(hart));
    if (hart > 0)
        __asm__ volatile("1: wfi; j 1b");
    REGISTER(char, UART + 1) = 1;
    REGISTER(uint32_t, PLIC + 4 * UART_IRQ) = 1;
    REGISTER(uint32_t, PLIC + 0x2000) = 1 << UART_IRQ;
    __asm__ volatile("csrw mtvec, %0; csrw mie, %1" ::"r"(fault_entry), "r"(1 << 11));
}

#elif defined(__aarch64__)
#define JUMP "b"
#define BAD_ADDRESS 0x0b00bad0
#define UART 0x09000000

static inline void put_char(char character)
{
    REGISTER(uint32_t, UART) = character;
}

static inline char get_char(void)
{
    while (REGISTER(uint32_t, UART + 0x18) & 0x10)
        continue;
    return (char)REGISTER(uint32_t, UART);
}

/* With status 3, if QEMU has -semihosting. */
static inline void exit_emulator(void)
{
    static const uint64_t block[] = {0x20026, 3};
    __asm__ volatile("mov x1, %0; mov x0, #0x18; hlt #0xf000" ::"r"(block) : "x0", "x1", "memory");
}

static inline void remove_handlers(void)
{
    __asm__ volatile("msr vbar_el1, xzr; isb");
}

static inline void start_machine(void)
{
    REGISTER(uint32_t, UART + 0x30) = 0x301;
    __asm__ volatile("msr vbar_el1, %0; isb" ::"r"(fault_entry));
}

#else
#define JUMP "b"
#define BAD_ADDRESS 0x7000bad0
#define UART 0x40004000
#define VECTOR_TABLE REGISTER(uint32_t, 0xe000ed08)
#define HARD_FAULT 3

static _Alignas(256) const void *volatile vectors[HARD_FAULT + 1];

static inline void put_char(char character)
{
    REGISTER(uint32_t, UART) = character;
}

static inline char get_char(void)
{
    while (!(REGISTER(uint32_t, UART + 4) & 2))
        continue;
    return (char)REGISTER(uint32_t, UART);
}

/* With status 3, if QEMU has -semihosting. */
static inline void exit_emulator(void)
{
    static const uint32_t block[] = {0x20026, 3};
    __asm__ volatile("mov r1, %0; movs r0, #0x20; bkpt 0xab" ::"r"(block) : "r0", "r1", "memory");
}

static inline void remove_handlers(void)
{
    vectors[HARD_FAULT] = 0;
}

static inline void start_machine(void)
{
    REGISTER(uint32_t, UART + 0x10) = 16;
    REGISTER(uint32_t, UART + 8) = 3;
    vectors[HARD_FAULT] = fault_entry;
    VECTOR_TABLE = (uintptr_t)vectors;
}
#endif
