/*
 * Measures what hooks cost before they first read the clock and after they last do, which depends
 * on the compiler. It runs the kernel's real code with the hook off, and then on with no recording.
 */
#include "profiling/remainders.h"

#include "memory/memory.h"
#include "profiling/hooks.h"
#include "syscall/syscall.h"

/* An interrupt may spoil one. */
#define TRIES 3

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

/* Every argument is -1, so a syscall does nothing. */
static __attribute__((noinline)) void trap_in_vain(void (*volatile handler)(struct trap_frame *),
                                                   unsigned long number)
{
    struct trap_frame frame;
    memset(&frame, 0xff, sizeof frame);
    SYSCALL_NUMBER(&frame) = number;
    interrupts_off();
    kernel_unlock();
    handler(&frame);
    enter_kernel();
}

static void read_and_close(void)
{
    trap_in_vain(trap_syscall, __NR_read);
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

void measure_remainders(struct sonde_machine *machine)
{
    machine->hook_ticks = (uint32_t)remainder_of(fault, SONDE_MASK(SONDE_PAGE_FAULT));
    sonde_init(machine);
    remainders.syscall = remainder_of(read_and_close, SONDE_MASK(SONDE_SYSCALL)) / 2;
    remainders.file = (uint32_t)remainder_of(read_and_close, SONDE_MASK(SONDE_FILESYSTEM)) / 2;
    /* A syscall's own pair, without the one around it here. */
    remainders.lock = remainder_of(read_and_close, SONDE_MASK(SONDE_LOCK)) / 2 -
                      remainder_of(relock, SONDE_MASK(SONDE_LOCK));
    remainders.wakeup = remainder_of(wake_self, SONDE_MASK(SONDE_WAKEUP));
    remainders.kmalloc = remainder_of(use_heap, SONDE_MASK(SONDE_KMALLOC));
    remainders.context_switch = remainder_of(switch_to_self, SONDE_MASK_STATE);
    remainders.kfree = remainder_of(use_heap, SONDE_MASK(SONDE_KFREE));
    remainders.sleep = (uint32_t)remainder_of(sleep_not_at_all, SONDE_MASK_STATE);
    int64_t plain = least_work(return_to_program, SONDE_MASK_STATE);
    has_sealed = true;
    remainders.tending = least_work(return_to_program, SONDE_MASK_STATE) - plain;
}
