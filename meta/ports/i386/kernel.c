/* A multiboot kernel that works, partly with interrupts off, and then panics. */
#include "machine.h"

enum {
    SERIAL_PORT = 0x3f8,
    EXIT_PORT = 0xf4, /* QEMU's isa-debug-exit */
    PIC_MASK_PORT = 0x21,
    NMI_VECTOR = 2,
    INVALID_OPCODE_VECTOR = 6,
    CODE_SELECTOR = 8,
    INTERRUPT_GATE = 0x8e00
};

struct gate {
    uint16_t low, selector, kind, high;
};

struct __attribute__((packed)) table {
    uint16_t limit;
    const void *entries;
};

void nmi_entry(void);

void port_write(uint16_t port, uint8_t value)
{
    __asm__ volatile("outb %0, %1" : : "a"(value), "Nd"(port));
}

void console_put(char character)
{
    port_write(SERIAL_PORT, character);
}

static struct gate gate_to(void (*handler)(void))
{
    return (struct gate){(uintptr_t)handler, CODE_SELECTOR, INTERRUPT_GATE,
                         (uintptr_t)handler >> 16};
}

static void start_interrupts(void)
{
    static const uint64_t segments[] = {0, 0x00cf9a000000ffff};
    static struct gate gates[INVALID_OPCODE_VECTOR + 1];
    const struct table global = {sizeof segments - 1, segments}, traps = {sizeof gates - 1, gates};

    gates[NMI_VECTOR] = gate_to(nmi_entry);
    gates[INVALID_OPCODE_VECTOR] = gate_to(panic);
    port_write(PIC_MASK_PORT, 0xff);
    __asm__ volatile("lgdt %0; lidt %1; sti" : : "m"(global), "m"(traps) : "memory");
}

void panic(void)
{
    for (const char *text = "panic: invalid opcode\n"; *text; text++)
        console_put(*text);
    profile_stop();
    port_write(EXIT_PORT, 0);
    for (;;)
        __asm__ volatile("hlt");
}

void kernel_main(void)
{
    start_interrupts();
    bool is_recording = profile_start();
    for (int round = 0; is_recording && round < ROUNDS; round++) {
        handle_requests();
        __asm__ volatile("cli");
        flush_log();
        __asm__ volatile("sti");
    }
    __asm__ volatile("ud2");
}
