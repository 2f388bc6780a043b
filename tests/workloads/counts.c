/*
 * counts KIND N [THREADS]: causes exactly N events of a kind, shared among the threads (1), all
 * under the function cause_KIND. Several kinds may be given, as KIND N KIND N... [THREADS].
 *
 *   syscalls     getppid
 *   faults       the first write to a fresh page
 *   switches     a sleep, so a switch for being blocked
 *   waits        a wait on a futex, which blocks exactly once even on the wall clock
 *   allocations  malloc of 48 bytes, and its free
 *   reads        read of 16 bytes from /dev/zero
 *   signposts    the instant "tick", whose value counts up from 0 in each thread
 *   spans        the span "step", around 10,000 instructions
 *   processes    fork, and the child's exit with status 7
 */
#include "workload.h"
#include <fcntl.h>
#include <profiling.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_THREADS = 16
};

DISTINCT void cause_syscalls(long count)
{
    while (count-- > 0)
        getppid();
}

DISTINCT void cause_faults(char *pages, long count)
{
    for (volatile char *page = pages; count-- > 0; page += PAGE_SIZE)
        *page = 1;
}

static void fault_fresh_pages(long count)
{
    size_t size = (count + 1) * PAGE_SIZE;
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(pages != MAP_FAILED);
    cause_faults(pages, count);
    munmap(pages, size);
}

DISTINCT void cause_switches(long count)
{
    while (count-- > 0)
        usleep(1000);
}

enum {
    FUTEX_WAIT,
    FUTEX_WAKE
};

struct waits {
    int futex;
    long count;
};

DISTINCT void *cause_waits(void *argument)
{
    struct waits *waits = argument;
    for (long i = 0; i < waits->count; i++)
        syscall(SYS_futex, &waits->futex, FUTEX_WAIT, 0, NULL);
    return NULL;
}

/* A wake counts only if it found the other thread asleep. */
static void wake_a_waiter(long count)
{
    struct waits waits = {0, count};
    pthread_t waiter;
    REQUIRE(pthread_create(&waiter, NULL, cause_waits, &waits) == 0);
    for (long woken = 0; woken < count; sched_yield())
        woken += syscall(SYS_futex, &waits.futex, FUTEX_WAKE, 1);
    pthread_join(waiter, NULL);
}

DISTINCT void cause_allocations(long count)
{
    while (count-- > 0) {
        void *volatile memory = malloc(48);
        free(memory);
    }
}

DISTINCT void cause_reads(long count)
{
    char bytes[16];
    int fd = open("/dev/zero", O_RDONLY);
    while (count-- > 0)
        REQUIRE(read(fd, bytes, sizeof bytes) == sizeof bytes);
    close(fd);
}

DISTINCT void cause_signposts(long count)
{
    int name = perf_register_string("tick", 4);
    for (long i = 0; i < count; i++)
        perf_event(PERF_EVENT_SIGNPOST, name, i);
}

DISTINCT void cause_spans(long count)
{
    for (long i = 0; i < count; i++) {
        int span = perf_span_begin("step", i);
        SPIN(10000);
        perf_span_end(span);
    }
}

DISTINCT void cause_processes(long count)
{
    while (count-- > 0) {
        pid_t child = fork();
        if (child == 0)
            _exit(7);
        REQUIRE(child > 0 && waitpid(child, NULL, 0) == child);
    }
}

static const struct kind {
    const char *name;
    void (*cause)(long count);
} kinds[] = {
    {"syscalls", cause_syscalls}, {"faults", fault_fresh_pages},
    {"switches", cause_switches}, {"allocations", cause_allocations},
    {"reads", cause_reads},       {"signposts", cause_signposts},
    {"spans", cause_spans},       {"processes", cause_processes},
    {"waits", wake_a_waiter},
};

static char **requests;
static long request_count, thread_count;

static const struct kind *find_kind(const char *name)
{
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (strcmp(kinds[i].name, name) == 0)
            return &kinds[i];
    errx(2, "no such kind: %s", name);
}

static void *do_share(void *thread_number)
{
    for (long i = 0; i < request_count; i++) {
        long total = atol(requests[2 * i + 1]);
        find_kind(requests[2 * i])->cause((total + (long)thread_number) / thread_count);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    requests = argv + 1;
    request_count = (argc - 1) / 2;
    thread_count = argument(argc, argv, 2 * request_count + 1, 1);
    if (!request_count || thread_count < 1 || thread_count > MAX_THREADS)
        errx(2, "usage: counts KIND N [KIND N]... [THREADS]");

    pthread_t threads[MAX_THREADS];
    long started = 1;
    for (; started < thread_count; started++)
        REQUIRE(pthread_create(&threads[started], NULL, do_share, (void *)started) == 0);
    do_share(NULL);
    while (--started > 0)
        pthread_join(threads[started], NULL);
    return 0;
}
