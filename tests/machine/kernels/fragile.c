/* A kernel with a prompt, for each CPU. It works or dies as it is told, and the lines that the
 * tests look for are marked. With PORTED it records its commands as signposts, in memory. */
#include "fragile.h"

#ifdef PORTED
#include "sonde.h"
#endif

#define DISTINCT __attribute__((noinline))
/* Follows a call, so that it does not become a jump. */
#define KEEP_FRAME() __asm__ volatile("")

enum {
    LONGEST_LINE = 32,
    ROUNDS = 2000000
};

static enum {
    SPINS,
    PANICS,
    FAULTS_AGAIN,
    RETURNS,
    EXITS,
    GOES_ON /* after a panic, as when its thread is preempted */
} volatile handler;

void kernel_main(void);
void on_fault(void);

#ifdef PORTED
extern const char stack_top[];

uint64_t sonde_port_clock(void)
{
    static uint64_t ticks;
    return ticks += 1000;
}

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
    return !is_user && *size <= 16384 ? (const void *)address : NULL;
}

static void start_recording(void)
{
    static const struct sonde_machine machine = {.ticks_per_second = 1000000000};
    static const struct sonde_options options = {
        .size = sizeof options, .event_mask = SONDE_MASK(SONDE_KMALLOC), .mode = SONDE_RING};
    static _Alignas(8) uint8_t memory[64 * 1024];
    struct sonde_recording *recording;
    sonde_init(&machine);
    sonde_open_in(&recording, &options, memory, sizeof memory);
    sonde_start(recording);
}
#define NOTE(size) sonde_kmalloc(stack_top, size)
#else
#define start_recording() (void)0
#define NOTE(size) (void)0
#endif

static void print(const char *text)
{
    while (*text)
        put_char(*text++);
}

static inline __attribute__((always_inline)) void spin(void)
{
    for (unsigned long i = 0; i < ROUNDS; i++)
        __asm__ volatile("nop; nop; nop; nop; nop; nop");
}

DISTINCT static void boot_work(void)
{
    NOTE(1);
    spin();
}

DISTINCT static void real_work(void)
{
    NOTE(2);
    for (int i = 0; i < 10; i++)
        spin();
}

DISTINCT static void panic(void)
{
    print("panic: out of luck\n");
    if (handler == EXITS)
        exit_emulator();
    while (handler != GOES_ON)
        KEEP_FRAME();
}

DISTINCT static void planted_panic(void)
{
    panic(); /* PANIC */
    KEEP_FRAME();
}

DISTINCT static void planted_fault(void)
{
    *(volatile int *)BAD_ADDRESS = 1; /* FAULT */
}

DISTINCT static void planted_loop(void)
{
    __asm__ volatile("1: " JUMP " 1b"); /* HANG */
}

DISTINCT static void faulty_handler(void)
{
    handler = SPINS;
    (void)*(volatile int *)(BAD_ADDRESS + 16); /* NESTED */
}

void on_fault(void)
{
    if (handler == PANICS)
        panic();
    if (handler == FAULTS_AGAIN)
        faulty_handler();
    while (handler != RETURNS)
        KEEP_FRAME();
}

static int is(const char *line, const char *word)
{
    while (*word && *word == *line)
        word++, line++;
    return *word == *line;
}

DISTINCT static void obey(const char *line)
{
    NOTE(3);
    handler = is(line, "oops")     ? PANICS
              : is(line, "nested") ? FAULTS_AGAIN
              : is(line, "again")  ? RETURNS
              : is(line, "exit")   ? EXITS
              : is(line, "away")   ? GOES_ON
                                   : SPINS;
    if (is(line, "bare"))
        remove_handlers();
    if (is(line, "work"))
        real_work();
    else if (is(line, "panic") || handler == EXITS || handler == GOES_ON)
        planted_panic();
    else if (is(line, "hang"))
        planted_loop();
    else if (handler != SPINS || is(line, "fault") || is(line, "bare"))
        planted_fault();
    else
        print("what?\n");
    print("done\n");
}

void kernel_main(void)
{
    start_machine();
    start_recording();
    boot_work();
    for (;;) {
        char line[LONGEST_LINE];
        unsigned length = 0;
        print("ready> ");
        for (char key; (key = get_char()) != '\r' && key != '\n'; put_char(key))
            if (length < LONGEST_LINE - 1)
                line[length++] = key;
        line[length] = '\0';
        put_char('\n');
        obey(line);
        while (handler == GOES_ON)
            KEEP_FRAME();
    }
}
