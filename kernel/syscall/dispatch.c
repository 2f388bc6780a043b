/* From a syscall's trap to its function. */
#include "host/requests.h"
#include "profiling/hooks.h"
#include "syscall/syscall.h"

/* Both CPUs pass arguments in registers, so a function may take fewer than it is given. */
typedef long syscall_function(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

extern const struct syscall_definition syscalls_start[], syscalls_end[];
static syscall_function *table[FIRST_PROFILING_SYSCALL];

void syscalls_init(void)
{
    for (const struct syscall_definition *call = syscalls_start; call < syscalls_end; call++)
        table[call->number] = (syscall_function *)call->function;
}

static long unknown_syscall(unsigned long number)
{
    static bool was_named[SYSCALL_LIMIT + 1]; /* the last stands for all higher numbers */
    size_t index = MIN(number, SYSCALL_LIMIT);
    if (!was_named[index]) {
        was_named[index] = true;
        const char *name = number < SYSCALL_LIMIT ? syscall_names[number] : NULL;
        kprintf("kernel: %s called syscall %ld (%s), which is not implemented\n",
                current_process()->name, (long)number, name ?: "unnamed");
        host_tell_missing("%ld (%s)", (long)number, name ?: "unnamed");
    }
    return -ENOSYS;
}

static __attribute__((noinline)) long other_syscall(const struct trap_frame *frame)
{
    unsigned long number = SYSCALL_NUMBER(frame);
    if (number < FIRST_PROFILING_SYSCALL || number >= SYSCALL_LIMIT)
        return unknown_syscall(number);
    const uintptr_t arguments[] = {SYSCALL_ARGUMENTS(frame)};
    return profiling_syscall(number, arguments);
}

void trap_syscall(struct trap_frame *frame)
{
    enter_kernel();
    unsigned long number = SYSCALL_NUMBER(frame);
    profiling_syscall_enter(number);
    long result = likely(number < COUNT_OF(table) && table[number])
                      ? table[number](SYSCALL_ARGUMENTS(frame))
                      : other_syscall(frame);
    SYSCALL_RESULT(frame) = result;
    profiling_syscall_exit(number, result);
    leave_kernel(number);
}
