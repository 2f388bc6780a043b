/* The kernel's own messages, and its last words. QEMU keeps running, so RAM can still be read. */
#include "devices/console.h"
#include "profiling/hooks.h"

#define MAX_MESSAGE 256
#define MAX_TRACE 32

void kprintf(const char *pattern, ...)
{
    char message[MAX_MESSAGE];
    va_list arguments;
    va_start(arguments, pattern);
    size_t length = format_list(message, sizeof message, pattern, arguments);
    va_end(arguments);
    uart_write(message, length);
}

static void print_trace(uintptr_t frame_pointer)
{
    uintptr_t top = this_cpu()->stack_top;
    for (int i = 0; i < MAX_TRACE && top - frame_pointer < KERNEL_STACK_SIZE; i++) {
        if (frame_pointer & 1) {
            const struct trap_frame *frame = (const void *)(frame_pointer - 1);
            kprintf("  interrupting 0x%lx\n", frame_pc(frame));
            frame_pointer = frame_fp(frame);
        } else {
            const uintptr_t *record = (const uintptr_t *)frame_pointer + FRAME_RECORD_OFFSET;
            kprintf("  called from 0x%lx\n", record[1]);
            frame_pointer = record[0];
        }
    }
}

static _Noreturn void stop(const char *cause, uintptr_t pc, uintptr_t frame_pointer)
{
    static unsigned has_begun;
    interrupts_off();
    if (!__atomic_exchange_n(&has_begun, 1, __ATOMIC_SEQ_CST)) {
        cpus_stop_others();
        profiling_panic();
        kprintf("kernel panic: %s, at pc 0x%lx on CPU %u\n", cause, pc, this_cpu()->number);
        print_trace(frame_pointer);
    }
    halt_forever();
}

void panic(const char *pattern, ...)
{
    char cause[MAX_MESSAGE];
    va_list arguments;
    va_start(arguments, pattern);
    format_list(cause, sizeof cause, pattern, arguments);
    va_end(arguments);
    stop(cause, (uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_frame_address(0));
}

void panic_in_trap(const struct trap_frame *frame, const char *cause, uintptr_t address)
{
    char message[MAX_MESSAGE];
    format(message, sizeof message, "%s (address 0x%lx)", cause, address);
    stop(message, frame_pc(frame), frame_fp(frame));
}
