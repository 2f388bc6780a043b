/* The port's memory, and its copies to and from programs. inline_port.h has the busiest part. */
#include "memory/memory.h"
#include "profiling/inline_port.h"

/* Whole pages, so that the profiler's own memory is no part of the heap that it watches. */
void *sonde_port_allocate(size_t size)
{
    return page_alloc(order_for(size, PAGE_SIZE));
}

void sonde_port_release(void *block, size_t size)
{
    /* A reader may still have the pages of an AUX area mapped. */
    if (size <= PAGE_SIZE)
        page_release(block);
    else
        page_free(block, order_for(size, PAGE_SIZE));
}

bool sonde_port_copy_in(void *to, uintptr_t from, size_t size)
{
    return !copy_from_user(to, from, size);
}

bool sonde_port_copy_out(uintptr_t to, const void *from, size_t size)
{
    return !copy_to_user(to, from, size);
}
