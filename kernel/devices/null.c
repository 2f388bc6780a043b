/* The devices with nothing behind them: null, zero, full and random bytes. */
#include "boot/boot.h"
#include "files/file.h"
#include "memory/space.h"
#include "syscall/syscall.h"

static long fill_user(uintptr_t buffer, size_t size, void (*fill)(void *bytes, size_t size))
{
    for (size_t done = 0, step; done < size; done += step) {
        void *alias = user_pointer(buffer + done, ACCESS_WRITE);
        if (!alias)
            return done ? (long)done : -EFAULT;
        step = bytes_in_page(buffer + done, size - done);
        fill(alias, step);
    }
    return size;
}

static void zero_fill(void *bytes, size_t size)
{
    memset(bytes, 0, size);
}

SYSCALL(getrandom, uintptr_t buffer, size_t size)
{
    return fill_user(buffer, size, random_fill);
}

#pragma GCC diagnostic ignored "-Wunused-parameter"

static long read_nothing(struct file *file, uintptr_t buffer, size_t size)
{
    return 0;
}

static long read_zeros(struct file *file, uintptr_t buffer, size_t size)
{
    return fill_user(buffer, size, zero_fill);
}

static long read_random(struct file *file, uintptr_t buffer, size_t size)
{
    return fill_user(buffer, size, random_fill);
}

static long discard(struct file *file, uintptr_t buffer, size_t size)
{
    return size;
}

static long refuse(struct file *file, uintptr_t buffer, size_t size)
{
    return -ENOSPC;
}

static void register_devices(void)
{
    static const struct file_operations null = {.read = read_nothing, .write = discard},
                                        zero = {.read = read_zeros, .write = discard},
                                        full = {.read = read_zeros, .write = refuse},
                                        random = {.read = read_random, .write = discard};
    device_register("/dev/null", 0666, &null);
    device_register("/dev/zero", 0666, &zero);
    device_register("/dev/full", 0666, &full);
    device_register("/dev/random", 0666, &random);
    device_register("/dev/urandom", 0666, &random);
}
INITCALL(register_devices);
