/* The port and the processes of the fake kernel. */
#include "fake_kernel.h"

#include "capture.h"
#include "syscalls/internal.h"

#include <stdlib.h>
#include <string.h>

#define FRAME_WORDS 4

struct fake_kernel fake;
_Thread_local unsigned fake_cpu_number;
_Thread_local unsigned long fake_entries;

uint64_t sonde_port_clock(void)
{
    if (FAKE_CPU->on_clock)
        FAKE_CPU->on_clock();
    return __atomic_add_fetch(&fake.clock, fake.clock_step, __ATOMIC_RELAXED);
}

uintptr_t sonde_port_mask_interrupts(void)
{
    bool was_masked = FAKE_CPU->is_masked;
    FAKE_CPU->is_masked = true;
    return was_masked;
}

void sonde_port_restore_interrupts(uintptr_t state)
{
    FAKE_CPU->is_masked = state;
}

unsigned sonde_port_cpu(void)
{
    return fake_cpu_number;
}

struct sonde_task *sonde_port_task(unsigned cpu)
{
    return __atomic_load_n(&fake.cpus[cpu].task, __ATOMIC_RELAXED);
}

/* A page at a time, as a real page table would. */
const void *sonde_port_peek(uintptr_t address, bool is_user, size_t *size)
{
    struct fake_cpu *cpu = FAKE_CPU;
    uintptr_t offset = address - (is_user ? FAKE_USER_STACK : FAKE_KERNEL_STACK);

    if (fake.peek)
        return fake.peek(address, is_user, size);
    if (cpu->on_peek)
        cpu->on_peek();
    if (offset >= sizeof cpu->user_stack)
        return NULL;
    *size = FAKE_PAGE - offset % FAKE_PAGE;
    return (const uint8_t *)(is_user ? cpu->user_stack : cpu->kernel_stack) + offset;
}

bool sonde_port_trap(uintptr_t fp, struct sonde_registers *interrupted)
{
    *interrupted = fp == 1 ? FAKE_CPU->trap : FAKE_CPU->user;
    return fp == 1 || fp == 3;
}

bool sonde_port_user_registers(struct sonde_registers *user)
{
    *user = FAKE_CPU->user;
    return user->pc != 0;
}

void sonde_port_chunk_sealed(void)
{
    __atomic_add_fetch(&fake.seals, 1, __ATOMIC_RELAXED);
}

void sonde_port_list_mappings(struct sonde_process *process)
{
    const struct sonde_mapping program = {
        FAKE_USER_CODE, FAKE_CODE_SIZE, 0, process ? process->executable : "", NULL, 0, true};
    const struct sonde_mapping module = {
        FAKE_KERNEL_CODE + FAKE_CODE_SIZE, FAKE_PAGE, 0, "module", (const uint8_t *)"id", 2, true};
    if (process || fake.has_module)
        sonde_mmap(process, process ? &program : &module);
}

unsigned sonde_port_counters(const struct sonde_task *task, uint64_t values[SONDE_MAX_COUNTERS])
{
    for (unsigned i = 0; i < fake.counter_count; i++)
        values[i] = (uint64_t)(uint32_t)task->id * 100 + i;
    return fake.counter_count;
}

void *sonde_port_allocate(size_t size)
{
    if (fake.allocations_until_failure && --fake.allocations_until_failure == 0)
        return NULL;
    fake.blocks_in_use++;
    size = (size + 63) / 64 * 64;
    if (!fake.ram)
        return memset(aligned_alloc(64, size), 0xa5, size);
    fake.ram_used += size;
    return fake.ram + fake.ram_used - size;
}

void sonde_port_release(void *block, size_t size)
{
    (void)size;
    fake.blocks_in_use--;
    if (!fake.ram)
        free(block);
}

bool sonde_port_copy_in(void *to, uintptr_t from, size_t size)
{
    return from >= FAKE_PAGE && memcpy(to, (const void *)from, size);
}

bool sonde_port_copy_out(uintptr_t to, const void *from, size_t size)
{
    return to >= FAKE_PAGE && memcpy((void *)to, from, size);
}

void fake_boot(unsigned cpus)
{
    for (size_t pid = 1; pid < SONDE_COUNT_OF(fake.processes); pid++)
        if (fake.processes[pid].is_alive)
            fake_exit(pid);
    while (sonde_core.recordings)
        sonde_close(sonde_core.recordings);
    memset(&sonde_core, 0, sizeof sonde_core);
    memset(&fake, 0, sizeof fake);

    fake.clock_step = 1;
    fake.machine = (struct sonde_machine){
        .ticks_per_second = 1000000000,
        .sampling = SONDE_SAMPLING_NMI,
        .cpu_count = cpus,
        .kernel_text = FAKE_KERNEL_CODE,
        .kernel_text_size = FAKE_CODE_SIZE,
        .user_end = (uintptr_t)1 << 47,
        .largest_block = SONDE_MAX_CHUNK_SIZE,
    };
    sonde_init(&fake.machine);
    for (unsigned cpu = 0; cpu < SONDE_MAX_CPUS; cpu++) {
        fake.cpus[cpu].task = &fake.idle;
        fake.cpus[cpu].user = (struct sonde_registers){.pc = FAKE_USER_CODE, .is_user = true};
    }
    fake_cpu_number = fake_entries = 0;
    sonde_task_create(&fake.idle, NULL, 0, "idle");
    fake_fork(0, 1);
    fake_run(1);
}

struct fake_process *fake_fork(uint32_t parent, uint32_t pid)
{
    struct fake_process *process = &fake.processes[pid];
    const struct sonde_process *from = parent ? &fake.processes[parent].core : NULL;

    sonde_process_create(&process->core, from, pid, from ? from->executable : "/bin/init");
    sonde_task_create(&process->task, &process->core, pid, NULL);
    process->is_alive = true;
    return process;
}

void fake_exec(uint32_t pid, const char *path, bool is_set_id)
{
    sonde_process_exec(&fake.processes[pid].core, path, is_set_id);
    sonde_port_list_mappings(&fake.processes[pid].core);
}

void fake_exit(uint32_t pid)
{
    sonde_task_exit(&fake.processes[pid].task);
    sonde_process_exit(&fake.processes[pid].core, 7, "/home");
    fake.processes[pid].is_alive = false;
}

void fake_run(uint32_t pid)
{
    struct sonde_task *next = pid ? &fake.processes[pid].task : &fake.idle;
    if (next == FAKE_CPU->task)
        return;
    sonde_switch(next, SONDE_BLOCKED);
    __atomic_store_n(&FAKE_CPU->task, next, __ATOMIC_RELAXED);
}

void fake_become(uint32_t pid, uint32_t uid)
{
    sonde_process_set_user(&fake_fork(1, pid)->core, uid, false);
    fake_run(pid);
}

intptr_t fake_call(uintptr_t number, intptr_t first, uintptr_t second, uintptr_t third)
{
    const uintptr_t arguments[] = {first, second, third,
                                   number == SONDE_CALL_READ ? SONDE_READ_NOW : 0};
    return sonde_call(number, arguments);
}

int fake_start(int32_t pid, struct sonde_options options)
{
    options.size = sizeof options;
    return (int)fake_call(SONDE_CALL_START, pid, (uintptr_t)&options, 0);
}

struct sonde_recording *fake_recording(int32_t pid)
{
    return sonde_recording_of(pid);
}

uint64_t count_of(int32_t pid, unsigned type)
{
    return snapshot_of(fake_recording(pid))->events[type];
}

intptr_t fake_register_string(const char *text)
{
    return fake_call(SONDE_CALL_REGISTER_STRING, (intptr_t)text, strlen(text), 0);
}

uintptr_t *fake_word(uintptr_t address)
{
    bool is_user = address < FAKE_KERNEL_STACK;
    return (is_user ? FAKE_CPU->user_stack : FAKE_CPU->kernel_stack) +
           (address - (is_user ? FAKE_USER_STACK : FAKE_KERNEL_STACK)) / sizeof address;
}

/* From the top down, so that outer frames keep their places. Some records straddle a page. */
struct sonde_registers fake_stack(bool is_user, const uintptr_t *frames, size_t count,
                                  uintptr_t last_fp)
{
    uintptr_t top = (is_user ? FAKE_USER_STACK : FAKE_KERNEL_STACK) + sizeof FAKE_CPU->user_stack;
    uintptr_t fp = last_fp, at = top - FAKE_PAGE + (4 * FRAME_WORDS - 1) * sizeof fp;

    for (size_t i = count - 1; i > 0; i--) {
        at -= FRAME_WORDS * sizeof fp;
        fake_word(at)[0] = fp;
        fake_word(at)[1] = frames[i];
        fp = at;
    }
    return (struct sonde_registers){frames[0], count > 1 ? fp : 0, fp, 0, NULL, is_user};
}

void fake_fault(uintptr_t value)
{
    sonde_record_page_fault(&FAKE_CPU->user, value, SONDE_ACCESS_WRITE);
}
