/* Reads one instruction a line, in hexadecimal. Counts the lengths: right, refused and wrong. */
#include "profiling/probes/instruction.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ORIGIN 0x10000000
#define NO_OPERATION 0x90

int main(void)
{
    long agreed = 0, refused = 0, wrong = 0;
    for (char line[256]; fgets(line, sizeof line, stdin);) {
        uint8_t code[LONGEST_INSTRUCTION];
        struct slot slot;
        size_t size = 0;
        memset(code, NO_OPERATION, sizeof code);
        for (char *at = line, *end; size < sizeof code; at = end, size++) {
            long byte = strtol(at, &end, 16);
            if (end == at)
                break;
            code[size] = (uint8_t)byte;
        }
        if (!instruction_displace(&slot, ORIGIN / 2, code, sizeof code, ORIGIN))
            refused++;
        else if (slot.size == size)
            agreed++;
        else
            wrong += fprintf(stderr, "decoded as %u bytes: %s", slot.size, line) > 0;
    }
    printf("%ld %ld %ld\n", agreed, refused, wrong);
    return 0;
}
