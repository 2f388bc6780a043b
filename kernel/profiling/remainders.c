/*
 * Measures what hooks cost before they first read the clock and after they last do, which depends
 * on the compiler. It runs the kernel's real code with the hook off, and then on with no recording.
 */
#include "profiling/remainders.h"

#include "memory/memory.h"
#include "profiling/hooks.h"
#include "profiling/sampler.h"
#include "syscall/syscall.h"

/* An interrupt may spoil one. */
#define TRIES 3
/* A loop that is long enough for a few samples, at the highest rate. */
#define SPIN_TURNS 16000
#define SPIN_BUFFER_ORDER 3
/* Far more than a sample's remainder, so that the multiples of it count the samples. */
#define SAMPLE_TOKEN (1 << 20)

struct remainders remainders;

void profiling_kernel_unlocked(void)
{
    sonde_record_lock(SONDE_LOCK_RELEASED, SONDE_SPINLOCK, (uintptr_t)&kernel_lock_taken, NULL);
    add_remainder(remainders.lock);
}

uint64_t own_sleep_begin(void)
{
    return sonde_wants(SONDE_MASK_STATE) ? sonde_work_ticks() : 0;
}

/* Run times stand still while nothing records, so there must be a recording at both ends. */
void own_sleep_end(uint64_t begun)
{
    if (begun && sonde_wants(SONDE_MASK_STATE))
        add_remainder(MAX((int64_t)(sonde_work_ticks() - begun), 0) + remainders.sleep);
}

static __attribute__((noinline)) int64_t least_work(void (*exercise)(void), uint32_t mask)
{
    int64_t least = INT64_MAX;
    sonde_active = mask;
    for (int try = 0; try < TRIES; try++) {
        uint64_t start = sonde_work_ticks();
        exercise();
        int64_t work = (int64_t)(sonde_work_ticks() - start);
        least = MIN(least, work);
    }
    sonde_active = 0;
    return least;
}

static int64_t remainder_of(void (*exercise)(void), uint32_t mask)
{
    return least_work(exercise, mask) - least_work(exercise, 0);
}

/* A hook's real callers go on to other calls, so they have a frame whether it is on or not. */
static __attribute__((noinline)) void go_on(void)
{
    __asm__ volatile("");
}

int64_t work_of(void (*exercise)(void))
{
    return least_work(exercise, 0) - least_work(go_on, 0);
}

static void switch_to_self(void)
{
    go_on();
    profiling_switch(current_thread(), current_thread(), SWITCH_PREEMPTED);
    go_on();
}

static void fault(void)
{
    go_on();
    profiling_page_fault(0, ACCESS_READ);
    go_on();
}

/* Every argument is 1: a bad address, and a file that can do nothing. */
static __attribute__((noinline)) void trap_in_vain(void (*volatile handler)(struct trap_frame *),
                                                   unsigned long number)
{
    static const struct file_operations none;
    static struct file file = {.flags = O_RDWR, .operations = &none, .path = ""};
    file.references = 2;
    struct descriptor descriptors[2] = {[1].file = &file};
    struct trap_frame frame;
    for (size_t i = 0; i < sizeof frame / sizeof(uintptr_t); i++)
        ((uintptr_t *)&frame)[i] = 1;
    idle_process.descriptors = descriptors;
    idle_process.descriptor_count = COUNT_OF(descriptors);
    SYSCALL_NUMBER(&frame) = number;
    interrupts_off();
    kernel_unlock();
    handler(&frame);
    enter_kernel();
    idle_process.descriptors = NULL;
    idle_process.descriptor_count = 0;
}

static void read_and_write(void)
{
    trap_in_vain(trap_syscall, __NR_read);
    trap_in_vain(trap_syscall, __NR_write);
}

static void open_and_close(void)
{
    trap_in_vain(trap_syscall, __NR_openat);
    trap_in_vain(trap_syscall, __NR_close);
}

static void ignore(struct trap_frame *frame)
{
    (void)frame;
}

static void relock(void)
{
    trap_in_vain(ignore, 0);
}

static void wake_self(void)
{
    go_on();
    profiling_wakeup(current_thread());
    go_on();
}

static void use_heap(void)
{
    kfree(kmalloc(1));
}

static volatile bool has_sealed;

static void return_to_program(void)
{
    this_cpu()->work.requested[WORK_PROFILING] = has_sealed;
    trap_in_vain(trap_syscall, __NR_close);
}

static void sleep_not_at_all(void)
{
    own_sleep_end(own_sleep_begin());
}

static void emit_event(void)
{
    trap_in_vain(trap_syscall, SONDE_CALL_EVENT);
}

static uint64_t (*volatile take_sample)(const struct sonde_registers *interrupted);

static void sample_nothing(void)
{
    take_sample(&(const struct sonde_registers){0});
}

static __attribute__((noinline)) int64_t spin(void)
{
    uint64_t start = sonde_work_ticks();
    for (int turn = 0; turn < SPIN_TURNS; turn++)
        __asm__ volatile("");
    return (int64_t)(sonde_work_ticks() - start);
}

/* Runs one loop before the timer is on, and again under real samples. */
static uint32_t remainder_of_sample(struct sonde_machine *machine)
{
    const struct sonde_options options = {.size = sizeof options,
                                          .flags = SONDE_NO_STACKS,
                                          .event_mask = SONDE_MASK(SONDE_SAMPLE),
                                          .rate_hz = SONDE_MAX_RATE_HZ};
    const size_t size = PAGE_SIZE << SPIN_BUFFER_ORDER;
    void *buffer = page_alloc(SPIN_BUFFER_ORDER);
    struct sonde_recording *recording;
    if (!buffer || sonde_open_in(&recording, &options, buffer, size))
        panic("no memory to measure a sample");
    machine->sample_ticks = SAMPLE_TOKEN;
    sonde_init(machine);
    sonde_start(recording);
    int64_t plain = spin();
    sampler_start_cpu();
    sampler_kick(0);
    int64_t saved = plain - spin(), samples = saved / SAMPLE_TOKEN + 1;
    sonde_close(recording);
    memset(buffer, 0, size); /* or a search of RAM would find that recording */
    page_free(buffer, SPIN_BUFFER_ORDER);
    machine->sample_ticks = 0;
    sonde_init(machine);
    return saved > 0 ? SAMPLE_TOKEN - (uint32_t)(saved / samples) : 0;
}

void measure_remainders(struct sonde_machine *machine)
{
    machine->hook_ticks = (uint32_t)remainder_of(fault, SONDE_MASK(SONDE_PAGE_FAULT));
    uint32_t entry_ticks = machine->call_ticks;
    machine->call_ticks = 0;
    sonde_init(machine);
    int64_t call = least_work(emit_event, SONDE_MASK_STATE) - least_work(relock, SONDE_MASK_STATE);
    machine->call_ticks = entry_ticks + (uint32_t)call;
    remainders.syscall = remainder_of(read_and_write, SONDE_MASK(SONDE_SYSCALL)) / 2;
    remainders.transfer = (uint32_t)remainder_of(read_and_write, SONDE_MASK(SONDE_FILESYSTEM)) / 2;
    remainders.open_or_close =
        (uint32_t)remainder_of(open_and_close, SONDE_MASK(SONDE_FILESYSTEM)) / 2;
    /* A syscall's own pair, without the one around it here. */
    remainders.lock = remainder_of(read_and_write, SONDE_MASK(SONDE_LOCK)) / 2 -
                      remainder_of(relock, SONDE_MASK(SONDE_LOCK));
    remainders.wakeup = remainder_of(wake_self, SONDE_MASK(SONDE_WAKEUP));
    remainders.kmalloc = remainder_of(use_heap, SONDE_MASK(SONDE_KMALLOC));
    remainders.context_switch = remainder_of(switch_to_self, SONDE_MASK_STATE);
    remainders.kfree = remainder_of(use_heap, SONDE_MASK(SONDE_KFREE));
    remainders.sleep = (uint32_t)remainder_of(sleep_not_at_all, SONDE_MASK_STATE);
    int64_t plain = least_work(return_to_program, SONDE_MASK_STATE);
    has_sealed = true;
    remainders.tending = least_work(return_to_program, SONDE_MASK_STATE) - plain;
    if (machine->sampling == SONDE_SAMPLING_NONE)
        return;
    sampler_calibrate(machine, remainder_of_sample(machine));
    sonde_init(machine);
    find_edges();
    take_sample = sonde_sample_due;
    plain = work_of(sample_nothing);
    take_sample = sample_at_edge;
    remainders.edge = work_of(sample_nothing) - plain;
}
