/* Where a program starts, its syscalls and its few functions. */
#include "kernel/types.h"

#include "kernel/calls.h"
#include "user/user.h"

#define STUB(name)                                                                         \
    ".globl " #name "; .type " #name ", @function\n" #name ": li a7, number; ecall; ret\n" \
    ".size " #name ", . - " #name "; .set number, number + 1\n"

asm(".text; .set number, 0\n" EACH_SYSCALL(STUB));

__attribute__((section(".text.start"))) void _start(int argc, char **argv)
{
    exit(main(argc, argv));
}

void printf(const char *text, ...)
{
    while (*text)
        put(*text++);
}

int strcmp(const char *one, const char *other)
{
    while (*one && *one == *other)
        one++, other++;
    return *one - *other;
}

void *memset(void *to, int value, uint size)
{
    while (size--)
        ((char *)to)[size] = value;
    return to;
}
