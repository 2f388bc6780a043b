/* Starting threads and processes: clone(), and the first process. */
#include "boot/boot.h"
#include "process/exec.h"
#include "profiling/hooks.h"
#include "syscall/syscall.h"

#include <linux/sched.h>

/* A thread shares all of these with its process. A child process can share only its memory. */
#define THREAD_SHARES (CLONE_THREAD | CLONE_FS | CLONE_FILES | CLONE_SIGHAND)
#define SUPPORTED_FLAGS                                                                 \
    (CSIGNAL | THREAD_SHARES | CLONE_VM | CLONE_VFORK | CLONE_SYSVSEM | CLONE_SETTLS |  \
     CLONE_PARENT_SETTID | CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID | CLONE_DETACHED | \
     CLONE_CLEAR_SIGHAND)

static void start(struct thread *thread)
{
    struct process *process = thread->process;
    list_insert_before(&process->threads, &thread->link);
    if (process != current_process()) {
        list_insert_before(&all_processes, &process->link);
        profiling_process_create(current_process(), process);
    }
    profiling_thread_create(current_thread(), thread);
    thread_wake(thread);
}

static int inherit_memory(struct process *child, bool is_shared)
{
    struct address_space *space = current_process()->space;
    if (is_shared)
        space->references++;
    else if (!(space = space_fork(space)))
        return -ENOMEM;
    child->space = space;
    return 0;
}

static struct thread *fork_process(unsigned long flags, int pid)
{
    struct process *child = process_create(pid);
    if (!child)
        return NULL;
    struct thread *thread = NULL;
    if (descriptors_copy(child) || inherit_memory(child, flags & CLONE_VM) ||
        !(thread = thread_create(child, pid))) {
        process_free(child);
        return NULL;
    }
    if (flags & CLONE_CLEAR_SIGHAND)
        signals_reset_handlers(child);
    child->is_borrowing = flags & CLONE_VFORK;
    thread->signal_stack = current_thread()->signal_stack;
    return thread;
}

static void wait_for_borrower(int pid)
{
    for (const struct process *child; (child = process_find(pid)) && child->is_borrowing;)
        wait_uninterruptibly(&current_process()->waiters);
}

long process_clone(unsigned long flags, uintptr_t stack, uintptr_t parent_tid, uintptr_t child_tid,
                   uintptr_t tls)
{
    bool is_thread = flags & THREAD_SHARES;
    if ((flags & ~SUPPORTED_FLAGS) || (is_thread && (~flags & (THREAD_SHARES | CLONE_VM))) ||
        ((flags & CLONE_SETTLS) && tls >= USER_END))
        return -EINVAL;
    int tid = pid_allocate();
    if (tid < 0)
        return tid;
    struct thread *thread =
        is_thread ? thread_create(current_process(), tid) : fork_process(flags, tid);
    if (!thread)
        return -ENOMEM;

    arch_thread_copy(thread, stack);
    thread->must_exit = is_thread && current_thread()->must_exit;
    if (flags & CLONE_SETTLS)
        arch_thread_set_tls(thread, tls);
    if (flags & CLONE_PARENT_SETTID)
        copy_to_user(parent_tid, &tid, sizeof tid);
    if (flags & CLONE_CHILD_SETTID)
        copy_to_space(thread->process->space, child_tid, &tid, sizeof tid);
    if (flags & CLONE_CHILD_CLEARTID)
        thread->clear_tid_address = child_tid;
    start(thread);
    if (flags & CLONE_VFORK)
        wait_for_borrower(tid);
    return tid;
}

/* glibc could do without it, but would leave ENOSYS in errno, which Lua for one takes amiss. */
SYSCALL(clone3, uintptr_t address, size_t size)
{
    struct clone_args arguments = {0};
    if (size < CLONE_ARGS_SIZE_VER0)
        return -EINVAL;
    if (copy_from_user(&arguments, address, MIN(size, sizeof arguments)))
        return -EFAULT;
    if (arguments.set_tid_size || (arguments.flags & CSIGNAL) || arguments.exit_signal > CSIGNAL)
        return -EINVAL;
    return process_clone(arguments.flags | arguments.exit_signal,
                         arguments.stack + arguments.stack_size, arguments.parent_tid,
                         arguments.child_tid, arguments.tls);
}

void process_start_init(void)
{
    struct process *init = process_create(pid_allocate());
    struct thread *thread = init ? thread_create(init, INIT_PID) : NULL;
    if (!thread)
        panic("no memory to start init");
    start(thread);
}

/* Runs in init's thread, before it first enters user mode. */
void process_run_init(void)
{
    const char *path = kernel_argument("init") ?: "/bin/init";
    int error = 0;
    for (int fd = 0; fd <= 2 && error >= 0; fd++) {
        struct file *console;
        error = file_open(AT_FDCWD, "/dev/console", O_RDWR, 0, &console)
                    ?: descriptor_add(console, fd, false);
    }
    if (error >= 0)
        error = exec(path, 0, 0);
    if (error)
        panic("cannot run %s: error %d", path, -error);
}
