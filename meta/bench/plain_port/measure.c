/*
 * Counts the instructions and the stack of every call of each hook, in every mode and in buffers
 * from 2 KiB to 16 MiB, and the instructions of draining. It prints a line for each:
 *
 *     hook STACKS NAME MEAN WORST STACK_BYTES
 *     drain BUFFER_KIB INSTRUCTIONS_PER_KIB
 *
 * A hook's count runs from its test of the mask to its return, the port's functions included. Means
 * are those of rings, which drop nothing: a dropped event costs less than a stored one.
 */
#include "machine.h"

#define ROUNDS 4000
#define MOST_FRAMES 6
#define PAINT ((uintptr_t)0xa5a5a5a5)
#define PAINTED_WORDS (512 / sizeof(uintptr_t))
#define OWN_FRAME static __attribute__((noinline))

enum hook {
    NOTHING,
    KMALLOC,
    KFREE,
    SWITCH,
    SAMPLE,
    FAULT,
    SIGNPOST,
    SPAN,
    FILE_CALL,
    INTERRUPT_ENTER,
    INTERRUPT_EXIT,
    INTERRUPTS_OFF,
    WAKEUP,
    PRIORITY,
    LOCK_TAKEN,
    LOCK_RELEASED,
    HOOKS
};

static const char *const hook_names[] = {
    "",           "kmalloc",         "kfree",          "switch",
    "sample",     "fault",           "signpost",       "span",
    "filesystem", "interrupt_enter", "interrupt_exit", "interrupts_off_and_on",
    "wakeup",     "priority",        "lock_taken",     "lock_released"};

static struct figures {
    uintptr_t sum, count, worst, stack;
} figures[HOOKS];

static struct sonde_task tasks[4];
static struct sonde_recording *recording;
static struct sonde_registers here;
static struct sonde_file_call file_call = {.operation = SONDE_FILE_READ, .fd = 3, .size = 512};
static uintptr_t overhead, drained_bytes;
static bool is_in_mean, looks_at_stack;

static uint32_t random_below(uint32_t limit)
{
    static uint32_t state;
    state = state * 1664525 + 1013904223;
    return (state >> 8) % limit;
}

static void print(const char *text)
{
    while (*text)
        CONSOLE = (uint8_t)*text++;
}

static void print_number(uintptr_t number)
{
    uintptr_t unit = 1;
    while (number / unit >= 10)
        unit *= 10;
    for (print(" "); unit; unit /= 10)
        CONSOLE = (uint8_t)('0' + number / unit % 10);
}

#define MEASURE(name, call)                                     \
    OWN_FRAME uintptr_t name(uintptr_t first, uintptr_t second) \
    {                                                           \
        (void)first, (void)second;                              \
        READ_SP(here.sp);                                       \
        uintptr_t start = READ_COUNTER();                       \
        call;                                                   \
        return READ_COUNTER() - start;                          \
    }

MEASURE(do_nothing, __asm__ volatile(""))
MEASURE(do_kmalloc, sonde_kmalloc((void *)first, second))
MEASURE(do_kfree, sonde_kfree((void *)first, second))
MEASURE(do_switch, sonde_switch((struct sonde_task *)first, SONDE_BLOCKED))
MEASURE(do_sample, sonde_sample(&here))
MEASURE(do_fault, sonde_record_page_fault(&here, first, SONDE_ACCESS_READ))
MEASURE(do_signpost, sonde_signpost(SONDE_INSTANT, 1, second))
MEASURE(do_span, sonde_signpost(SONDE_SPAN_END, 1, second))
MEASURE(do_file_call, sonde_record_filesystem(&file_call))
#if SONDE_LATENCY
static const char *const names[] = {NULL, "uart", "SysTick", "a name of 16 b's"};
MEASURE(do_enter, sonde_interrupt_enter(second % 4, names[second % 4]))
MEASURE(do_exit, sonde_interrupt_exit(second % 4))
MEASURE(do_off_and_on, (sonde_interrupts_off(), sonde_interrupts_on()))
MEASURE(do_wakeup, sonde_wakeup(&tasks[second % 4]))
MEASURE(do_priority, sonde_task_priority(&tasks[second % 4], (int32_t)second))
MEASURE(do_taken, sonde_lock_taken(SONDE_MUTEX, (void *)first, names[second % 4]))
MEASURE(do_released, sonde_lock_released(SONDE_MUTEX, (void *)first))
#endif

/* Heap blocks are of up to 256 bytes in 64 KiB. Now and then, a long time has passed. */
static inline __attribute__((always_inline)) void run(enum hook hook)
{
    static uintptr_t (*const calls[])(uintptr_t, uintptr_t) = {
        do_nothing,
        do_kmalloc,
        do_kfree,
        do_switch,
        do_sample,
        do_fault,
        do_signpost,
        do_span,
        do_file_call,
#if SONDE_LATENCY
        do_enter,
        do_exit,
        do_off_and_on,
        do_wakeup,
        do_priority,
        do_taken,
        do_released,
#endif
    };
    struct sonde_task *next = &tasks[(current_task - tasks + 1 + random_below(3)) % 4];
    uintptr_t first = (uintptr_t)BUFFER + (uintptr_t)random_below(8192) * 8;
    uintptr_t second = 8 + random_below(248), sp;
    struct figures *its = &figures[hook];

    if (!random_below(64))
        PASS_TIME(50000000);
    file_call.start = sonde_now();
    here.pc = (uintptr_t)__builtin_return_address(0);
    here.fp = (uintptr_t)__builtin_frame_address(0);
    READ_SP(sp);
    volatile uintptr_t *lowest = (uintptr_t *)sp - PAINTED_WORDS;
    for (size_t i = 0; looks_at_stack && i < PAINTED_WORDS; i++)
        lowest[i] = PAINT;

    uintptr_t counts = calls[hook](hook == SWITCH ? (uintptr_t)next : first, second);
    uintptr_t instructions = INSTRUCTIONS(counts) - overhead;

    while (looks_at_stack && *lowest == PAINT && (uintptr_t)lowest < here.sp)
        lowest++;
    if (looks_at_stack && here.sp - (uintptr_t)lowest > its->stack)
        its->stack = here.sp - (uintptr_t)lowest;
    if (hook == SWITCH)
        current_task = next;
    its->worst = instructions > its->worst ? instructions : its->worst;
    its->sum += is_in_mean ? instructions : 0;
    its->count += is_in_mean;
}

OWN_FRAME void run_here(enum hook hook)
{
    run(hook);
}

static void (*const paths[3])(enum hook, unsigned);

/* Each call comes down a path of its own. With the hook's caller and `run_here`, a stack has up to
 * MOST_FRAMES frames that change. */
#define PATH(name)                                     \
    OWN_FRAME void name(enum hook hook, unsigned left) \
    {                                                  \
        if (left)                                      \
            paths[random_below(3)](hook, left - 1);    \
        else                                           \
            run_here(hook);                            \
        __asm__ volatile("/* " #name " */");           \
    }
PATH(path_a)
PATH(path_b)
PATH(path_c)
static void (*const paths[3])(enum hook, unsigned) = {path_a, path_b, path_c};

static bool take_chunk(void *context, const struct sonde_chunk_header *header, const void *payload)
{
    (void)context, (void)payload;
    drained_bytes += sizeof *header + header->length;
    return true;
}

/* `size` is that of the array, which holds the recording's own data too. */
static void start(struct sonde_options *options, enum sonde_mode mode, size_t size)
{
    options->event_mask = SONDE_MASK_ALL;
    options->mode = mode;
    if (sonde_open_in(&recording, options, BUFFER, size)) {
        print("cannot open a recording\n");
        POWER_OFF();
    }
    sonde_start(recording);
}

/* Long paths fill a large buffer sooner than measured events would. */
static void fill(size_t size)
{
    static char path[1024];
    static struct sonde_file_call call = {.path = path};

    for (size_t i = 0; i < sizeof path - 1; i++)
        ((volatile char *)path)[i] = 'x';
    for (size_t i = 0; i < size / sizeof path; i++)
        sonde_record_filesystem(&call);
}

/* The hooks from `first` to `last` come in a random order. */
static void measure_hooks(const char *stacks, struct sonde_options *options, enum hook first,
                          enum hook last, size_t largest)
{
    for (size_t size = 8 << 10; size <= largest; size *= 32) {
        for (enum sonde_mode mode = SONDE_FILL; mode <= SONDE_STREAM; mode++) {
            start(options, mode, size);
            if (size > 256 << 10)
                fill(mode == SONDE_RING ? size : size / 2);
            is_in_mean = mode == SONDE_RING;
            looks_at_stack = size == 8 << 10;
            for (unsigned round = 0; round < ROUNDS; round++) {
                path_a(first + random_below(last - first + 1), random_below(MOST_FRAMES - 2));
                if (mode == SONDE_STREAM && !random_below(1000))
                    sonde_drain(recording, random_below(2), take_chunk, NULL);
            }
            sonde_close(recording);
        }
    }
    for (enum hook hook = first; hook <= last; hook++) {
        struct figures *its = &figures[hook];
        print("hook "), print(stacks), print(" "), print(hook_names[hook]);
        print_number((its->sum + its->count / 2) / its->count);
        print_number(its->worst);
        print_number(its->stack);
        print("\n");
        its->sum = its->count = its->worst = its->stack = 0;
    }
}

static void measure_draining(struct sonde_options *options, size_t size)
{
    start(options, SONDE_RING, size);
    fill(size);
    drained_bytes = 0;
    uintptr_t before = READ_COUNTER();
    sonde_drain(recording, true, take_chunk, NULL);
    uintptr_t counts = (READ_COUNTER() - before) / (drained_bytes >> 10);
    sonde_close(recording);
    print("drain");
    print_number(size >> 10);
    print_number(INSTRUCTIONS(counts));
    print("\n");
}

void kernel_main(void)
{
    static const struct sonde_machine machine = {
        .ticks_per_second = 25000000, .sampling = SONDE_SAMPLING_INTERRUPT, .rate_hz = 1000};
    static struct sonde_options none = {.flags = SONDE_NO_STACKS};
    static struct sonde_options caller = {.caller_only_mask = SONDE_MASK_ALL, .depth = 16};
    static struct sonde_options whole = {.depth = 16};

    START_DEVICES();
    sonde_init(&machine);
    current_task = tasks;
    for (unsigned i = 0; i < 4; i++)
        sonde_task_create(&tasks[i], NULL, i, "task");
    overhead = INSTRUCTIONS(do_nothing(0, 0));

#if SONDE_LATENCY
    measure_hooks("none", &none, INTERRUPT_ENTER, LOCK_RELEASED, 256 << 10);
    measure_hooks("whole", &whole, INTERRUPT_ENTER, LOCK_RELEASED, 256 << 10);
    POWER_OFF();
#endif
    measure_hooks("none", &none, KMALLOC, SAMPLE, 8 << 20);
    measure_hooks("none", &none, FAULT, FILE_CALL, 256 << 10);
    measure_hooks("caller", &caller, KMALLOC, SAMPLE, 256 << 10);
    measure_hooks("whole", &whole, KMALLOC, FILE_CALL, 256 << 10);
    measure_draining(&none, 1 << 20);
    measure_draining(&none, BUFFER_SIZE);
    POWER_OFF();
    for (;;)
        continue;
}
