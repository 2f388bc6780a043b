/* Streams without loss: readers sleep until there is enough, writers while there is too much. */
#include "profiling/streams.h"

#include "profiling/hooks.h"

/* How long a chunk may stay open before a waiting reader takes it as it is. */
#define FLUSH_NS NS_PER_SECOND
/* How long a process waits for a reader that reads nothing, before it goes on and loses events. */
#define PATIENCE_NS (2 * NS_PER_SECOND)

static struct list readers = LIST_INIT(readers), writers = LIST_INIT(writers);
static uint64_t last_read_ns;
static int last_reader;
static bool readers_are_stuck;

/* A thread that is held back lends its turn to the reader, and then has it again. So the others
 * run in the order in which they would without a profiler, and do the same work. */
static void lend_turn(void)
{
    struct thread *reader = thread_find(last_reader);
    if (reader)
        thread_hurry(reader);
}

static void return_turns(void)
{
    while (!list_is_empty(&writers)) {
        struct thread *writer = LIST_ITEM(writers.previous, struct thread, queue_link);
        thread_wake(writer);
        thread_hurry(writer);
    }
}

void wake_stream_readers(void)
{
    wake_all(&readers);
    return_turns();
}

long read_stream(const uintptr_t arguments[6])
{
    uintptr_t call[] = {arguments[0], arguments[1], arguments[2], (uint32_t)arguments[3]};
    uint64_t deadline = clock_ns() + FLUSH_NS;

    if (call[3] & SONDE_READ_IS_DUE)
        return -EINVAL;
    last_reader = current_thread()->tid;
    for (;;) {
        long result = sonde_call(SONDE_CALL_READ, call);
        if (result > 0) {
            last_read_ns = clock_ns();
            readers_are_stuck = false;
            return_turns();
        }
        if (result != -EAGAIN || (call[3] & SONDE_READ_NOW))
            return result;

        int woken = wait_on(&readers, deadline);
        if (woken == -EINTR)
            return woken;
        call[3] = woken == -ETIMEDOUT ? SONDE_READ_IS_DUE : 0;
        if (woken == -ETIMEDOUT)
            deadline = clock_ns() + FLUSH_NS;
    }
}

__attribute__((section(".text.unprobed"))) void sonde_port_chunk_sealed(void)
{
    work_request(this_cpu(), WORK_PROFILING);
}

static enum sonde_pressure tend_recordings(void)
{
    struct sonde_own_work work = sonde_begin_own_work();
    sonde_housekeep();
    enum sonde_pressure pressure = sonde_stream_pressure();
    if (pressure != SONDE_CALM)
        wake_all(&readers);
    sonde_end_own_work(work, 0);
    return pressure;
}

void profiling_idle(void)
{
    /* If a thread may have to be held back, the request stays for the next that runs here. */
    if (work_take(WORK_PROFILING) && tend_recordings() >= SONDE_SLOW_DOWN)
        work_request(this_cpu(), WORK_PROFILING);
}

static bool must_wait(void)
{
    return tend_recordings() == SONDE_WAIT && !readers_are_stuck;
}

/* The core never blocks; this kernel holds a process back until its reader catches up. */
static void hold_back(void)
{
    if (!must_wait())
        return;
    uint64_t start = clock_ns();
    do {
        /* Whichever thread runs here next must look too. */
        work_request(this_cpu(), WORK_PROFILING);
        lend_turn();
        if (wait_on(&writers, MAX(start, last_read_ns) + PATIENCE_NS) == -EINTR)
            return;
        if (clock_ns() >= MAX(start, last_read_ns) + PATIENCE_NS)
            readers_are_stuck = true;
    } while (must_wait());
}

void profiling_before_user(void)
{
    uint64_t begun = own_sleep_begin();
    hold_back();
    own_sleep_end(begun);
    add_remainder(begun ? remainders.tending : 0);
}
