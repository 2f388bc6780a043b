/* Finds the hooks' edges by the marks that the port leaves in them, and charges samples there. */
#include "profiling/edges.h"

#include "profiling/remainders.h"

/* In bytes. Marks that are further apart have other code between them. */
#define LONGEST_EDGE 128

/* kernel.ld gathers them, each file's in the order of its code. */
extern const struct mark {
    const char *place;
    uintptr_t kind;
} edge_marks_start[], edge_marks_end[];

void find_edges(void)
{
    for (const struct mark *mark = edge_marks_start; mark + 1 < edge_marks_end; mark++) {
        size_t size = mark[1].place - mark->place;
        if (mark[1].kind != mark->kind + 1 || size > LONGEST_EDGE)
            continue;
        for (size_t place = mark[1].place - kernel_text_start; size-- > 0; place--)
            edge_bits[place / 8] |= 1U << place % 8;
    }
}

__attribute__((section(".text.unprobed"))) uint64_t
sample_at_edge(const struct sonde_registers *interrupted)
{
    uint64_t before = sonde_nested_ticks(), deadline = sonde_sample_due(interrupted);
    add_remainder((int64_t)(sonde_nested_ticks() - before) + remainders.edge);
    return deadline;
}
