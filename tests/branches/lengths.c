/* Reads one instruction a line, in hexadecimal. Prints those whose length is decoded wrongly. */
#include "trace/x86.h"

#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    char line[256];
    while (fgets(line, sizeof line, stdin)) {
        uint8_t bytes[sizeof line] = {0};
        size_t size = 0;
        for (char *at = line; *at && *at != '\n'; size++)
            bytes[size] = (uint8_t)strtoul(at, &at, 16);
        if (sonde_x86_decode(bytes, sizeof bytes).size != size)
            fputs(line, stdout);
    }
    return 0;
}
