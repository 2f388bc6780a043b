/*
 * Runs the core on a CPU without atomics: QEMU's micro:bit, or its riscv32 virt. It fills a ring,
 * and prints it twice, as a log and as the JSON dump. The clock wraps several times meanwhile.
 */
#include "sonde.h"

#define EVENTS 3000
#define PERIOD 20000 /* the mean, in ticks between events */

void kernel_main(void);

static uint32_t ticks;
static struct sonde_task task;
static uint64_t memory[6144 / 8], chunks[6144 / 8], heap[(128 << 10) / 8];
static size_t chunks_size, heap_used;

#ifdef __arm__
__asm__(".pushsection .text.start, \"ax\"; .word stack_top, kernel_main\n"
        ".globl _start; _start: .popsection");

static void semihost(uintptr_t operation, uintptr_t argument)
{
    register uintptr_t r0 __asm__("r0") = operation, r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

#define PUT(character) semihost(3, (uintptr_t) & (character))
#define POWER_OFF() semihost(0x18, 0x20026)
#else
__asm__(".pushsection .text.start, \"ax\"; .globl _start\n"
        "_start: lla sp, stack_top; j kernel_main; .popsection");

#define PUT(character) (*(volatile char *)0x10000000 = (character))
#define POWER_OFF() (*(volatile uint32_t *)0x100000 = 0x5555)
#endif

uint64_t sonde_port_clock(void)
{
    return ticks & 0xffffff;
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
    (void)address, (void)is_user;
    *size = 0;
    return NULL;
}

struct sonde_task *sonde_port_task(unsigned cpu)
{
    (void)cpu;
    return &task;
}

static void put_char(char character)
{
    PUT(character);
}

static void keep(const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((volatile uint8_t *)chunks)[chunks_size++] = ((const uint8_t *)bytes)[i];
}

static bool keep_chunk(void *context, const struct sonde_chunk_header *header, const void *payload)
{
    (void)context;
    keep(header, sizeof *header);
    keep(payload, header->length);
    return true;
}

static void *allocate(void *context, size_t size)
{
    uint64_t *block = heap + heap_used;
    (void)context;
    heap_used += (size + 7) / 8;
    return heap_used <= sizeof heap / 8 ? block : NULL;
}

static void release(void *context, void *block, size_t size)
{
    (void)context, (void)block, (void)size;
}

static void print_dump(struct sonde_recording *recording)
{
    static const struct sonde_read_memory from = {allocate, release, NULL};
    struct sonde_reader *reader = sonde_reader_new(&from, NULL, NULL);
    char character;

    sonde_snapshot(recording, keep_chunk, NULL);
    sonde_reader_add_all(reader, chunks, chunks_size);
    struct sonde_dump *dump = sonde_dump_new(&from, sonde_reader_start(reader));
    while (sonde_dump_read(dump, &character, 1) > 0)
        put_char(character);
}

void kernel_main(void)
{
    static const struct sonde_machine machine = {.ticks_per_second = 16000000};
    static const struct sonde_options options = {.event_mask = SONDE_MASK_ALL,
                                                 .mode = SONDE_RING,
                                                 .depth = 4,
                                                 .caller_only_mask = SONDE_MASK_ALL};
    struct sonde_recording *recording;
    uint32_t seed = 0;

    sonde_init(&machine);
    sonde_task_create(&task, NULL, 1, "main");
    if (sonde_open_in(&recording, &options, memory, sizeof memory) == 0) {
        sonde_start(recording);
        for (uintptr_t i = 0; i < EVENTS; i++) {
            ticks += sonde_jitter(PERIOD, &seed);
            /* Before the last event, more ticks pass than a word can count. */
            for (int step = 0; i == EVENTS - 1 && step < 1100; step++) {
                ticks += 4000000;
                sonde_now();
            }
            sonde_kmalloc(heap + i, i);
        }
        sonde_stop(recording);
        sonde_write_log(recording, put_char);
        print_dump(recording);
    }
    POWER_OFF();
}
