/*
 * Written against sonde.h of version 0.1. Do not update it: it must go on working as it is.
 * It is a make-believe kernel that runs on the host, and writes its log to standard output.
 */
#include "sonde.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct sonde_process process;
static struct sonde_task idle, task, *current = &idle;
static const struct sonde_registers in_program = {.pc = 0x1234, .is_user = true};

uint64_t sonde_port_clock(void)
{
    static uint64_t now;
    return now += 10;
}

uintptr_t sonde_port_mask_interrupts(void)
{
    return 0;
}

void sonde_port_restore_interrupts(uintptr_t state)
{
}

const void *sonde_port_peek(uintptr_t address, bool is_user, size_t *size)
{
    return NULL;
}

unsigned sonde_port_cpu(void)
{
    return 0;
}

struct sonde_task *sonde_port_task(unsigned cpu)
{
    return current;
}

bool sonde_port_user_registers(struct sonde_registers *user)
{
    *user = in_program;
    return current == &task;
}

void sonde_port_list_mappings(struct sonde_process *owner)
{
    if (owner)
        sonde_mmap(owner,
                   &(struct sonde_mapping){
                       .start = 0x1000, .size = 0x1000, .name = "/old", .is_executable = true});
}

void *sonde_port_allocate(size_t size)
{
    return aligned_alloc(64, 4096);
}

void sonde_port_release(void *block, size_t size)
{
    free(block);
}

bool sonde_port_copy_in(void *to, uintptr_t from, size_t size)
{
    return memcpy(to, (const void *)from, size);
}

bool sonde_port_copy_out(uintptr_t to, const void *from, size_t size)
{
    return memcpy((void *)to, from, size);
}

static void put_char(char character)
{
    putchar(character);
}

int main(void)
{
    static const struct sonde_machine machine = {
        .ticks_per_second = 1000000, .sampling = SONDE_SAMPLING_NMI, .rate_hz = 100};
    /* struct sonde_options as a program built then passes it: every event, in 64 KiB. */
    static const uint32_t options[] = {40, 0, 0x1ffff, 0, 65536, 0, 0, 0, 0, 0};
    static struct sonde_string name;
    struct sonde_recording *recording;

    sonde_init(&machine);
    sonde_task_create(&idle, NULL, 0, "idle");
    sonde_process_create(&process, NULL, 5, "/old");
    sonde_task_create(&task, &process, 5, NULL);
    sonde_switch(&task, SONDE_PREEMPTED);
    current = &task;
    if (sonde_call(1005, (uintptr_t[4]){5, (uintptr_t)options}) || sonde_find(5, &recording))
        return 1;

    sonde_sample(&in_program);
    sonde_sample(&in_program);
    sonde_syscall_enter(1);
    sonde_kmalloc(&name, 24);
    sonde_kfree(&name, 24);
    sonde_syscall_exit(0);
    sonde_signpost(SONDE_INSTANT, sonde_add_string(&name, "here"), 9);
    sonde_record_user_fault(0x2000, SONDE_ACCESS_WRITE);
    sonde_stop(recording);
    sonde_write_log(recording, put_char);
    sonde_close(recording);
    return 0;
}
