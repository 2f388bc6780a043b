/* The probes that there are. Each belongs to a recording, and follows it on, off and away. */
#include "boot/boot.h"
#include "memory/memory.h"
#include "profiling/probes/hooks.h"
#include "profiling/probes/probes.h"

struct list all_probes = LIST_INIT(all_probes);
struct probe *probe_buckets[PROBE_BUCKETS];

static bool awaits_kernel_returns(void)
{
    FOR_EACH_PROBE(probe) {
        if (!probe->inode && probe_awaits_returns(probe))
            return true;
    }
    return false;
}

/* A kernel breakpoint cannot allocate, so each thread is given its room beforehand. */
static bool fit_thread(struct thread *thread, bool needs_room)
{
    struct open_calls *open = &thread->profiling.kernel_calls, other = {0};

    needs_room &= !thread->profiling.has_exited;
    if (needs_room == (open->capacity != 0))
        return true;
    if (needs_room && !open_calls_reserve(&other))
        return false;
    unsigned long interrupts = probes_lock();
    struct open_calls old = *open;
    *open = other;
    probes_unlock(interrupts);
    open_calls_free(&old);
    return true;
}

static bool fit_all_threads(bool needs_room)
{
    bool fits = true;
    FOR_EACH_THREAD(thread, &idle_process)
        fits &= fit_thread(thread, needs_room);
    FOR_EACH_PROCESS(process) {
        FOR_EACH_THREAD(thread, process)
            fits &= fit_thread(thread, needs_room);
    }
    return fits;
}

void probes_thread_create(struct thread *thread)
{
    fit_thread(thread, awaits_kernel_returns());
}

void probes_thread_exit(struct thread *thread)
{
    thread->profiling.has_exited = true;
    fit_thread(thread, false);
    open_calls_free(&thread->profiling.user_calls);
}

/* The child has its parent's breakpoints, but perhaps not its recordings. */
void probes_fork(const struct process *parent, struct process *child)
{
    child->profiling.has_breakpoints = parent->profiling.has_breakpoints;
    child->profiling.reports_allocations = parent->profiling.reports_allocations;
    if (child->profiling.has_breakpoints && child->space != parent->space &&
        child->profiling.core.recordings != parent->profiling.core.recordings)
        user_code_refresh(child);
}

static void remove_probe(struct probe *probe)
{
    struct probe **link = &probe_buckets[probe->place % PROBE_BUCKETS];

    while (*link != probe)
        link = &(*link)->next_in_bucket;
    unsigned long interrupts = probes_lock();
    *link = probe->next_in_bucket;
    list_remove(&probe->link);
    probes_unlock(interrupts);
    if (probe->inode)
        inode_release(probe->inode);
    kfree(probe);
}

void probes_review(void)
{
    bool kernel_differs = false, user_differs = false;

    FOR_EACH_PROBE(probe) {
        enum sonde_probe_state state = sonde_probe_state(&probe->core);
        if (state != (probe->is_on ? SONDE_PROBE_ON : SONDE_PROBE_OFF))
            *(probe->inode ? &user_differs : &kernel_differs) = true;
        probe->is_on = state == SONDE_PROBE_ON;
        if (state == SONDE_PROBE_GONE)
            remove_probe(probe);
    }
    if (kernel_differs) {
        unsigned long interrupts = probes_lock();
        kernel_code_refresh();
        probes_unlock(interrupts);
        fit_all_threads(awaits_kernel_returns());
    }
    if (user_differs) {
        FOR_EACH_PROCESS(process)
            user_code_refresh(process);
    }
}

/* A function's size is not known here. */
#define LONGEST_LOOP 1024

static int check_in_kernel(struct probe *wanted)
{
    unsigned long interrupts = probes_lock();
    int error = kernel_code_prepare(wanted->place);
    probes_unlock(interrupts);
    wanted->loops = !error && code_jumps_to_start(
                                  (const uint8_t *)wanted->place,
                                  MIN(LONGEST_LOOP, (uintptr_t)kernel_text_end - wanted->place));
    if (!error && probe_awaits_returns(wanted) && !fit_all_threads(true)) {
        fit_all_threads(awaits_kernel_returns());
        return -ENOMEM;
    }
    return error;
}

static int check_in_file(struct probe *wanted, int fd)
{
    const struct file *file = descriptor_file(fd);
    if (!file || !file_can_read(file) || file->operations || !S_ISREG(file->inode->mode))
        return -EBADF;
    wanted->inode = file->inode;
    uint8_t code[LONGEST_LOOP];
    wanted->loops =
        code_jumps_to_start(code, inode_read(file->inode, wanted->place, code, sizeof code));
    return user_code_check(file->inode, wanted->place);
}

static void plant(const struct probe *probe)
{
    if (probe->inode) {
        FOR_EACH_PROCESS(process) {
            FOR_EACH_MAPPING(mapping, process->space)
                probes_mmap(process, mapping);
        }
    } else if (probe->is_on) {
        unsigned long interrupts = probes_lock();
        kernel_code_plant(probe->place);
        probes_unlock(interrupts);
    }
}

static int insert(const struct probe *wanted)
{
    unsigned count = 0;

    FOR_EACH_PROBE(probe) {
        if (probe->core.recording != wanted->core.recording)
            continue;
        if (probe->inode == wanted->inode && probe->place == wanted->place &&
            probe->core.name == wanted->core.name &&
            probe_allocator(probe) == probe_allocator(wanted)) {
            probe->flags |= wanted->flags;
            return 0;
        }
        count++;
    }
    if (count >= SONDE_MAX_PROBES)
        return -ENOSPC;
    struct probe *probe = kmalloc(sizeof *probe);
    if (!probe)
        return -ENOMEM;
    *probe = *wanted;
    probe->is_on = sonde_probe_state(&probe->core) == SONDE_PROBE_ON;
    if (probe->inode)
        inode_share(probe->inode);

    unsigned long interrupts = probes_lock();
    probe->next_in_bucket = probe_buckets[probe->place % PROBE_BUCKETS];
    probe_buckets[probe->place % PROBE_BUCKETS] = probe;
    list_insert_before(&all_probes, &probe->link);
    probes_unlock(interrupts);
    plant(probe);
    return 0;
}

static bool are_valid_flags(unsigned flags)
{
    unsigned allocator = flags >> SONDE_PROBE_ALLOCATOR_SHIFT;
    return !(flags & ~SONDE_PROBE_FLAGS) &&
           allocator <= (flags & SONDE_PROBE_IN_KERNEL ? 0 : SONDE_ALLOCATOR_UNSEEN);
}

long probes_add(int pid, uintptr_t user_request)
{
    struct sonde_probe_request request;

    if (copy_from_user(&request, user_request, sizeof request))
        return -EFAULT;
    if (request.size != sizeof request || !are_valid_flags(request.flags))
        return -EINVAL;
    struct probe wanted = {.place = request.place, .flags = request.flags};
    int error = sonde_probe_init_for_caller(&wanted.core, pid, &request);
    if (error)
        return error;
    probes_review(); /* that has turned on the probes which the recording had already */
    error = request.flags & SONDE_PROBE_IN_KERNEL ? check_in_kernel(&wanted)
                                                  : check_in_file(&wanted, request.fd);
    return error ?: insert(&wanted);
}
