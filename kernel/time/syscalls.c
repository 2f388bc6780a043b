/* Reading clocks, sleeping, and alarms. All of a thread's run time counts as user time. */
#include "process/process.h"
#include "syscall/syscall.h"

#include <linux/resource.h>
#include <linux/time.h>
#include <linux/times.h>

#define NS_PER_MICROSECOND 1000UL
#define NS_PER_CLOCK_TICK (NS_PER_SECOND / CLOCK_TICKS_PER_SECOND)
#define MAX_SECONDS (1L << 32) /* longer times are cut to this, so that sums cannot overflow */

static int join_time(long seconds, unsigned long fraction, unsigned long unit, uint64_t *ns)
{
    if (seconds < 0 || fraction >= NS_PER_SECOND / unit)
        return -EINVAL;
    *ns = MIN(seconds, MAX_SECONDS) * NS_PER_SECOND + fraction * unit;
    return 0;
}

int timespec_from_user(uintptr_t address, uint64_t *ns)
{
    struct timespec time;
    return copy_from_user(&time, address, sizeof time)
               ?: join_time(time.tv_sec, time.tv_nsec, 1, ns);
}

int deadline_from_user(uintptr_t timeout, uint64_t *deadline)
{
    *deadline = NO_DEADLINE;
    if (!timeout)
        return 0;
    int error = timespec_from_user(timeout, deadline);
    *deadline += clock_ns();
    return error;
}

static int timespec_to_user(uintptr_t address, uint64_t ns)
{
    struct timespec time = {ns / NS_PER_SECOND, ns % NS_PER_SECOND};
    return copy_to_user(address, &time, sizeof time);
}

static struct timeval to_timeval(uint64_t ns)
{
    return (struct timeval){ns / NS_PER_SECOND, ns % NS_PER_SECOND / NS_PER_MICROSECOND};
}

int timeval_to_ns(const struct timeval *time, uint64_t *ns)
{
    return join_time(time->tv_sec, time->tv_usec, NS_PER_MICROSECOND, ns);
}

static long read_clock(int clock)
{
    switch (clock) {
    case CLOCK_REALTIME:
    case CLOCK_REALTIME_COARSE:
        return time_of_day_ns();
    case CLOCK_MONOTONIC:
    case CLOCK_MONOTONIC_RAW:
    case CLOCK_MONOTONIC_COARSE:
    case CLOCK_BOOTTIME:
        return clock_ns();
    case CLOCK_PROCESS_CPUTIME_ID:
        return ticks_to_ns(process_run_ticks(current_process()));
    case CLOCK_THREAD_CPUTIME_ID:
        return ticks_to_ns(thread_run_ticks(current_thread()));
    default:
        return -EINVAL;
    }
}

SYSCALL(clock_gettime, int clock, uintptr_t time)
{
    long ns = read_clock(clock);
    return ns < 0 ? ns : timespec_to_user(time, ns);
}

SYSCALL(clock_getres, int clock, uintptr_t resolution)
{
    if (read_clock(clock) < 0)
        return -EINVAL;
    return resolution ? timespec_to_user(resolution, 1) : 0;
}

SYSCALL(gettimeofday, uintptr_t address)
{
    struct timeval time = to_timeval(time_of_day_ns());
    return address ? copy_to_user(address, &time, sizeof time) : 0;
}

static uint64_t time_until(uint64_t deadline)
{
    uint64_t now = clock_ns();
    return deadline > now ? deadline - now : 0;
}

SYSCALL(clock_nanosleep, int clock, int flags, uintptr_t request, uintptr_t remaining)
{
    if (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC && clock != CLOCK_BOOTTIME)
        return -EINVAL;
    uint64_t deadline;
    int error = timespec_from_user(request, &deadline);
    if (error)
        return error;
    if (!(flags & TIMER_ABSTIME))
        deadline += clock_ns();
    else if (clock == CLOCK_REALTIME)
        deadline = time_of_day_to_clock(deadline);

    while (!error)
        error = wait_on(NULL, deadline);
    if (error == -ETIMEDOUT)
        return 0;
    if (remaining && !(flags & TIMER_ABSTIME) && timespec_to_user(remaining, time_until(deadline)))
        return -EFAULT;
    return error;
}

SYSCALL(nanosleep, uintptr_t request, uintptr_t remaining)
{
    return sys_clock_nanosleep(CLOCK_MONOTONIC, 0, request, remaining);
}

void alarm_expire(struct timer *timer)
{
    signal_process(LIST_ITEM(timer, struct process, alarm), SIGALRM, NULL);
}

void alarm_repeat(struct process *process)
{
    uint64_t interval = process->alarm_interval, now = clock_ns();
    if (interval && !timer_is_running(&process->alarm))
        timer_start(&process->alarm, now + interval - (now - process->alarm.deadline) % interval);
}

uint64_t alarm_set(uint64_t delay_ns, uint64_t interval_ns)
{
    struct process *process = current_process();
    uint64_t left = timer_is_running(&process->alarm) ? time_until(process->alarm.deadline) : 0;
    process->alarm_interval = delay_ns ? interval_ns : 0;
    timer_cancel(&process->alarm);
    if (delay_ns)
        timer_start(&process->alarm, clock_ns() + delay_ns);
    return left;
}

SYSCALL(setitimer, int which, uintptr_t new_value, uintptr_t old_value)
{
    struct itimerval value;
    uint64_t delay, interval;
    if (copy_from_user(&value, new_value, sizeof value))
        return -EFAULT;
    if (which != ITIMER_REAL || timeval_to_ns(&value.it_value, &delay) ||
        timeval_to_ns(&value.it_interval, &interval))
        return -EINVAL;
    value.it_interval = to_timeval(current_process()->alarm_interval);
    value.it_value = to_timeval(alarm_set(delay, interval));
    return old_value ? copy_to_user(old_value, &value, sizeof value) : 0;
}

int usage_to_user(uintptr_t address, uint64_t ticks)
{
    struct timeval time = to_timeval(ticks_to_ns(ticks));
    struct rusage usage = {.ru_utime = {time.tv_sec, time.tv_usec}};
    return copy_to_user(address, &usage, sizeof usage);
}

SYSCALL(getrusage, int who, uintptr_t usage)
{
    switch (who) {
    case RUSAGE_SELF:
        return usage_to_user(usage, process_run_ticks(current_process()));
    case RUSAGE_THREAD:
        return usage_to_user(usage, thread_run_ticks(current_thread()));
    case RUSAGE_CHILDREN:
        return usage_to_user(usage, current_process()->children_ticks);
    default:
        return -EINVAL;
    }
}

SYSCALL(times, uintptr_t address)
{
    struct tms times = {
        .tms_utime = ticks_to_ns(process_run_ticks(current_process())) / NS_PER_CLOCK_TICK,
        .tms_cutime = ticks_to_ns(current_process()->children_ticks) / NS_PER_CLOCK_TICK,
    };
    if (address && copy_to_user(address, &times, sizeof times))
        return -EFAULT;
    return clock_ns() / NS_PER_CLOCK_TICK;
}
