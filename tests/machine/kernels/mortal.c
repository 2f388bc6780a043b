/* An i386 kernel with a port of Sonde. It records itself, then ends as its command line says. */
#include "sonde.h"

#define DISTINCT __attribute__((noinline))
#define SERIAL_PORT 0x3f8
#define EXIT_PORT 0xf4
#define PIT_DATA 0x40
#define PIT_CONTROL 0x43
#define PIT_PERIODIC 0x34
#define PIT_HZ 1193182
#define RATE_HZ 5000
#define IOAPIC ((volatile uint32_t *)0xfec00000)
#define IOAPIC_TIMER_ENTRY 0x14
#define IOAPIC_WINDOW 4
#define DELIVER_NMI 0x400
#define NMI_VECTOR 2
#define INTERRUPT_GATE 0x8e00
#define CODE_SELECTOR 8
#define ARGUMENTS_IN_BOOT_INFO 4

struct __attribute__((packed)) table_pointer {
    uint16_t limit;
    const void *table;
};

extern const char _start[], stack_top[], nmi_entry[];
void kernel_main(const char *const *boot_info);
void on_nmi(uintptr_t pc, uintptr_t sp, uintptr_t fp);

static struct sonde_recording *recording;

uint64_t sonde_port_clock(void)
{
    return __builtin_ia32_rdtsc();
}

/* Interrupts are never on here. */
uintptr_t sonde_port_mask_interrupts(void)
{
    return 0;
}

void sonde_port_restore_interrupts(uintptr_t state)
{
    (void)state;
}

const void *sonde_port_peek(uintptr_t address, bool is_user, size_t *size)
{
    *size = (uintptr_t)stack_top - address;
    bool is_ours = address >= (uintptr_t)_start && address < (uintptr_t)stack_top;
    return is_ours && !is_user ? (const void *)address : NULL;
}

void on_nmi(uintptr_t pc, uintptr_t sp, uintptr_t fp)
{
    sonde_sample(&(struct sonde_registers){.pc = pc, .sp = sp, .fp = fp});
}

static void port_write(uint16_t port, uint8_t value)
{
    __asm__ volatile("outb %0, %1" ::"a"(value), "Nd"(port));
}

static void put_char(char character)
{
    port_write(SERIAL_PORT, character);
}

static void print(const char *text)
{
    while (*text)
        put_char(*text++);
}

static void route_timer(uint32_t entry)
{
    IOAPIC[0] = IOAPIC_TIMER_ENTRY;
    IOAPIC[IOAPIC_WINDOW] = entry;
}

static void start_timer(void)
{
    static const uint64_t segments[] = {0, 0x00cf9a000000ffff};
    static uint16_t gates[NMI_VECTOR + 1][4];
    gates[NMI_VECTOR][0] = (uintptr_t)nmi_entry;
    gates[NMI_VECTOR][1] = CODE_SELECTOR;
    gates[NMI_VECTOR][2] = INTERRUPT_GATE;
    gates[NMI_VECTOR][3] = (uintptr_t)nmi_entry >> 16;
    __asm__ volatile(
        "lgdt %0; lidt %1" ::"m"((struct table_pointer){sizeof segments - 1, segments}),
        "m"((struct table_pointer){sizeof gates - 1, gates})
        : "memory");
    port_write(PIT_CONTROL, PIT_PERIODIC);
    port_write(PIT_DATA, PIT_HZ / RATE_HZ % 256);
    port_write(PIT_DATA, PIT_HZ / RATE_HZ / 256);
    route_timer(DELIVER_NMI);
}

static inline __attribute__((always_inline)) void spin(unsigned instructions)
{
    instructions /= 2;
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(instructions) : : "cc");
}

/* 100 samples. */
DISTINCT static void honest_work(void)
{
    spin(20000000);
}

DISTINCT static void stuck_in_a_loop(void)
{
    for (;;)
        spin(1000000);
}

DISTINCT static void heading_for_a_panic(void)
{
    spin(4000000);
    print("panic: out of luck\n");
    sonde_write_log(recording, put_char);
    for (;;)
        continue;
}

DISTINCT static void heading_for_a_triple_fault(void)
{
    spin(4000000);
    __asm__ volatile("ud2"); /* there is no gate for it */
}

static void stream_for_ever(void)
{
    for (;;) {
        honest_work();
        sonde_drain_to_log(recording, put_char);
    }
}

static bool ends_with(const char *line, const char *word)
{
    const char *last = line;
    for (; *line; line++)
        if (*line == ' ')
            last = line + 1;
    while (*word && *word == *last)
        word++, last++;
    return *word == *last;
}

void kernel_main(const char *const *boot_info)
{
    static const struct sonde_machine machine = {
        .ticks_per_second = 1000000000, .sampling = SONDE_SAMPLING_NMI, .rate_hz = RATE_HZ};
    static const struct sonde_options options = {
        .size = sizeof options, .event_mask = SONDE_MASK(SONDE_SAMPLE), .mode = SONDE_RING};
    static _Alignas(8) uint8_t memory[64 * 1024];
    const char *ending = boot_info[ARGUMENTS_IN_BOOT_INFO];

    print("hello\n");
    sonde_init(&machine);
    sonde_open_in(&recording, &options, memory, sizeof memory);
    start_timer();
    sonde_start(recording);
    honest_work();
    if (ends_with(ending, "stuck"))
        stuck_in_a_loop();
    if (ends_with(ending, "panic"))
        heading_for_a_panic();
    if (ends_with(ending, "fault"))
        heading_for_a_triple_fault();
    if (ends_with(ending, "stream"))
        stream_for_ever();
    sonde_stop(recording);
    route_timer(1 << 16); /* masked */
    if (ends_with(ending, "log")) {
        sonde_write_log(recording, put_char);
        for (volatile uint8_t *byte = memory; byte < memory + sizeof memory; byte++)
            *byte = 0;
    }
    print("bye\n");
    port_write(EXIT_PORT, 1);
    for (;;)
        __asm__ volatile("hlt");
}
