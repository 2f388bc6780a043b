/* Reads the few facts that the kernel needs from the firmware's flattened device tree. */
#include "riscv.h"

#define HEADER_STRUCTURE_OFFSET 8
#define HEADER_STRINGS_OFFSET 12
#define CELL 4

enum token {
    BEGIN_NODE = 1,
    PROPERTY = 3,
    END = 9
};

unsigned hart_count;
uint64_t timer_frequency;

static uint64_t big_endian(const char *bytes, size_t size)
{
    uint64_t value = 0;
    while (size--)
        value = value << 8 | (uint8_t)*bytes++;
    return value;
}

static bool is_node(const char *node, const char *kind)
{
    return length_until(node, '@') == strlen(kind) && memcmp(node, kind, strlen(kind)) == 0;
}

static void read_property(struct boot_info *boot, const char *node, const char *name,
                          const char *value, size_t size)
{
    if (strcmp(name, "bootargs") == 0) {
        boot->arguments = value;
    } else if (strcmp(name, "linux,initrd-start") == 0) {
        boot->initrd.start = big_endian(value, size);
    } else if (strcmp(name, "linux,initrd-end") == 0) {
        boot->initrd.end = big_endian(value, size);
    } else if (strcmp(name, "timebase-frequency") == 0) {
        timer_frequency = big_endian(value, size);
    } else if (strcmp(name, "reg") == 0 && is_node(node, "cpu")) {
        hart_count++;
    } else if (strcmp(name, "reg") == 0 && is_node(node, "memory") && boot->ram_count == 0) {
        uintptr_t start = big_endian(value, 2 * CELL);
        boot->ram[boot->ram_count++] =
            (struct range){start, start + big_endian(value + 2 * CELL, 2 * CELL)};
    }
}

void device_tree_read(const void *tree, struct boot_info *boot)
{
    const char *header = tree, *node = "";
    const char *strings = header + big_endian(header + HEADER_STRINGS_OFFSET, CELL);
    const char *next = header + big_endian(header + HEADER_STRUCTURE_OFFSET, CELL);
    for (uint64_t token; (token = big_endian(next, CELL)) != END;) {
        next += CELL;
        if (token == BEGIN_NODE) {
            node = next;
            next += ALIGN_UP(strlen(node) + 1, CELL);
        } else if (token == PROPERTY) {
            size_t size = big_endian(next, CELL);
            read_property(boot, node, strings + big_endian(next + CELL, CELL), next + 2 * CELL,
                          size);
            next += 2 * CELL + ALIGN_UP(size, CELL);
        }
    }
}
