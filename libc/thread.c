/* Threads and mutexes, on clone and futex. */
#include "report.h"
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/mman.h>

enum {
    CLONE_VM = 0x100,
    CLONE_FS = 0x200,
    CLONE_FILES = 0x400,
    CLONE_SIGHAND = 0x800,
    CLONE_THREAD = 0x10000,
    CLONE_SETTLS = 0x80000,
    CLONE_PARENT_SETTID = 0x100000,
    CLONE_CHILD_CLEARTID = 0x200000,
};
enum {
    FUTEX_WAIT,
    FUTEX_WAKE
};
enum {
    UNLOCKED,
    LOCKED,
    CONTENDED
};

/* One mapping holds a thread's struct at its foot and the stack above it. */
enum {
    THREAD_MEMORY = 256 * 1024
};

void __thread_start(void)
{
    struct thread *thread = thread_pointer();
    thread->result = thread->run(thread->argument);
    for (;;)
        SYSCALL(SYS_exit, 0);
}

int pthread_create(pthread_t *created, const void *attributes, void *(*run)(void *), void *argument)
{
    if (attributes)
        return EINVAL;
    struct thread *thread =
        mmap(NULL, THREAD_MEMORY, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (thread == MAP_FAILED)
        return EAGAIN;
    *thread = (struct thread){.self = thread, .run = run, .argument = argument};

    long flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SETTLS |
                 CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID;
    if (__clone_thread(flags, (char *)thread + THREAD_MEMORY, &thread->tid, thread) < 0) {
        munmap(thread, THREAD_MEMORY);
        return EAGAIN;
    }
    *created = thread;
    return 0;
}

int pthread_join(pthread_t thread, void **result)
{
    int tid;
    while ((tid = __atomic_load_n(&thread->tid, __ATOMIC_ACQUIRE)) != 0)
        SYSCALL(SYS_futex, &thread->tid, FUTEX_WAIT, tid);
    if (result)
        *result = thread->result;
    munmap(thread, THREAD_MEMORY);
    return 0;
}

int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    int expected = UNLOCKED;
    if (!__atomic_compare_exchange_n(&mutex->state, &expected, LOCKED, false, __ATOMIC_ACQUIRE,
                                     __ATOMIC_ACQUIRE)) {
        report(PERF_EVENT_OWN_LOCK, PERF_LOCK_WAIT, (uintptr_t)&mutex->state);
        while (__atomic_exchange_n(&mutex->state, CONTENDED, __ATOMIC_ACQUIRE) != UNLOCKED)
            SYSCALL(SYS_futex, &mutex->state, FUTEX_WAIT, CONTENDED);
    }
    report(PERF_EVENT_OWN_LOCK, PERF_LOCK_TAKEN, (uintptr_t)&mutex->state);
    return 0;
}

int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    report(PERF_EVENT_OWN_LOCK, PERF_LOCK_RELEASED, (uintptr_t)&mutex->state);
    if (__atomic_exchange_n(&mutex->state, UNLOCKED, __ATOMIC_ACQ_REL) == CONTENDED)
        SYSCALL(SYS_futex, &mutex->state, FUTEX_WAKE, 1);
    return 0;
}
