/* /sys/kernel/fail_allocation: write N, and that thread's Nth allocation from then on fails. */
#include "boot/boot.h"
#include "files/file.h"
#include "memory/memory.h"
#include "process/process.h"

uint64_t allocations_until_failure;
static int failing_tid;

bool allocation_count_down(void)
{
    return current_thread()->tid == failing_tid && --allocations_until_failure == 0;
}

static long read_count(struct file *file, uintptr_t buffer, size_t size)
{
    (void)file;
    char text[MAX_DIGITS];
    size_t length = format(text, sizeof text, "%lu\n", allocations_until_failure);
    size = MIN(size, length);
    return copy_to_user(buffer, text, size) ?: (long)size;
}

static long write_count(struct file *file, uintptr_t buffer, size_t size)
{
    (void)file;
    uint64_t number;
    int error = copy_number_from_user(&number, buffer, size);
    if (error)
        return error;
    failing_tid = current_thread()->tid;
    allocations_until_failure = number;
    return size;
}

static void register_knob(void)
{
    static const struct file_operations operations = {.read = read_count, .write = write_count};
    device_register("/sys/kernel/fail_allocation", 0600, &operations);
}
INITCALL(register_knob);
