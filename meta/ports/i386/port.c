/* Samples from an NMI, kept in a ring that the panic handler writes to the console. */
#include "machine.h"
#include "sonde.h"

enum {
    TIMER_HZ = 1193182,
    TIMER_DATA_PORT = 0x40,
    TIMER_MODE_PORT = 0x43,
    TIMER_ONE_SHOT = 0x30,
    IOAPIC_TIMER_ENTRY = 0x14,
    DELIVER_AS_NMI = 0x400,
    DO_NOT_DELIVER = 0x10000
};

#define IOAPIC_SELECT DEVICE(0xfec00000)
#define IOAPIC_WINDOW DEVICE(0xfec00010)

static struct sonde_recording *recording;

uint64_t sonde_port_clock(void)
{
    return __builtin_ia32_rdtsc();
}

uintptr_t sonde_port_mask_interrupts(void)
{
    uintptr_t flags;
    __asm__ volatile("pushf; pop %0; cli" : "=r"(flags) : : "memory");
    return flags;
}

void sonde_port_restore_interrupts(uintptr_t state)
{
    __asm__ volatile("push %0; popf" : : "r"(state) : "memory", "cc");
}

const void *sonde_port_peek(uintptr_t address, bool is_user, size_t *size)
{
    *size = (uintptr_t)stack_top - address;
    bool is_ram = address >= (uintptr_t)data_start && address < (uintptr_t)stack_top;
    return is_ram && !is_user ? (const void *)address : NULL;
}

/* One NMI, that many of the timer's ticks from now. */
static void timer_set(uint16_t ticks)
{
    port_write(TIMER_MODE_PORT, TIMER_ONE_SHOT);
    port_write(TIMER_DATA_PORT, ticks & 0xff);
    port_write(TIMER_DATA_PORT, ticks >> 8);
}

void on_nmi(const struct trap_frame *frame)
{
    static uint32_t seed;
    sonde_sample(&(struct sonde_registers){
        .pc = frame->eip, .sp = (uintptr_t)(frame + 1), .fp = frame->ebp});
    timer_set(sonde_jitter(TIMER_HZ / SAMPLE_RATE_HZ, &seed));
}

bool profile_start(void)
{
    static uint64_t memory[8192];
    static const struct sonde_options options = {.event_mask = SONDE_MASK(SONDE_SAMPLE),
                                                 .mode = SONDE_RING};
    /* On QEMU's instruction clock. A real PC must measure its time-stamp counter's rate. */
    static const struct sonde_machine machine = {
        .ticks_per_second = 1000000000, .sampling = SONDE_SAMPLING_NMI, .rate_hz = SAMPLE_RATE_HZ};
    sonde_init(&machine);
    if (sonde_open_in(&recording, &options, memory, sizeof memory))
        return false;
    sonde_start(recording);
    IOAPIC_SELECT = IOAPIC_TIMER_ENTRY;
    IOAPIC_WINDOW = DELIVER_AS_NMI;
    timer_set(1);
    return sonde_self_check(console_put);
}

void profile_stop(void)
{
    IOAPIC_WINDOW = DO_NOT_DELIVER; /* so that the last samples are those before the panic */
    if (recording)
        sonde_write_log(recording, console_put);
}
