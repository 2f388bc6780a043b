/* Reads "RAX=0", "X29=0", "R13=0" and "x2/sp 0" as registers by their DWARF numbers. */
#include "machine/foreign/cpu_dump.h"

#include <ctype.h>

enum {
    NO_REGISTER = -1,
    THE_PC = -2,
    ARM_PC = 15,
    ARM_WIDTH = 8, /* in hex digits, where x86-64 has 16 */
    AARCH64_SP = 31,
    INTEGER_REGISTERS = 32,
};

static int index_in(const char *const *names, const char *name, size_t length)
{
    for (int i = 0; names[i]; i++)
        if (strlen(names[i]) == length && strncmp(names[i], name, length) == 0)
            return i;
    return NO_REGISTER;
}

static int number_of(const char *name, size_t length, size_t digits)
{
    static const char *const counters[] = {"RIP", "EIP", "PC", "pc", NULL};
    static const char *const wide[] = {"RAX", "RDX", "RCX", "RBX", "RSI",
                                       "RDI", "RBP", "RSP", NULL};
    static const char *const narrow[] = {"EAX", "ECX", "EDX", "EBX", "ESP",
                                         "EBP", "ESI", "EDI", NULL};
    if (index_in(counters, name, length) != NO_REGISTER)
        return THE_PC;
    if (strchr("RXx", *name) && isdigit((unsigned char)name[1])) {
        long number = strtol(name + 1, NULL, 10);
        return *name == 'R' && number == ARM_PC && digits == ARM_WIDTH ? THE_PC
               : number < INTEGER_REGISTERS                            ? (int)number
                                                                       : NO_REGISTER;
    }
    if (length == 2 && strncmp(name, "SP", length) == 0)
        return AARCH64_SP;
    return index_in(*name == 'R' ? wide : narrow, name, length);
}

bool cpu_dump_read_line(struct registers *registers, const char *line)
{
    bool has_pc = false;
    while (*(line += strspn(line, " "))) {
        size_t length = strcspn(line, " =");
        const char *value = line + length + strspn(line + length, " =");
        size_t digits = strspn(value, "0123456789abcdef");
        int number = length && digits ? number_of(line, length, digits) : NO_REGISTER;
        if (number == NO_REGISTER)
            break;
        if (number == THE_PC)
            registers->pc = strtoull(value, NULL, 16);
        else
            registers_set(registers, number, strtoull(value, NULL, 16));
        has_pc |= number == THE_PC;
        line = value + digits;
    }
    return has_pc;
}
