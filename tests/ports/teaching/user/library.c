/* Where a program starts, its syscalls and its few functions. */
#include "kernel/types.h"

#include "kernel/syscall.h"
#include "user/user.h"

#define TEXT(value) #value
#define STUB_NUMBERED(name, number)                     \
    ".globl " name "; .type " name ", @function\n" name \
    ": li a7, " TEXT(number) "; ecall; ret\n"           \
                             ".size " name ", . - " name "\n"
#define STUB(name) STUB_NUMBERED(#name, SYS_##name)

asm(".text\n" EACH_SYSCALL(STUB));

__attribute__((section(".text.start"))) void _start(int argc, char **argv)
{
    exit(main(argc, argv));
}

/* It knows only %s. */
void fprintf(int descriptor, const char *format, ...)
{
    __builtin_va_list texts;
    __builtin_va_start(texts, format);
    for (; *format; format++) {
        if (*format != '%')
            put(*format);
        else if (*++format == 's')
            fprintf(descriptor, __builtin_va_arg(texts, char *));
    }
    __builtin_va_end(texts);
}

char *strchr(const char *text, char wanted)
{
    while (*text && *text != wanted)
        text++;
    return *text ? (char *)text : 0;
}

int atoi(const char *text)
{
    int number = 0;
    while (*text >= '0' && *text <= '9')
        number = 10 * number + *text++ - '0';
    return number;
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
