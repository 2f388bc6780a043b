/* Sorting, by heapsort: no memory, no recursion and no slow case. */
#include <stdlib.h>

struct heap {
    char *items;
    size_t size;
    int (*compare)(const void *, const void *);
};

static char *item(const struct heap *heap, size_t index)
{
    return heap->items + index * heap->size;
}

static void swap(const struct heap *heap, size_t first, size_t second)
{
    char *left = item(heap, first), *right = item(heap, second);
    for (size_t i = 0; i < heap->size; i++) {
        char byte = left[i];
        left[i] = right[i];
        right[i] = byte;
    }
}

static void sift_down(const struct heap *heap, size_t parent, size_t count)
{
    for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
        if (child + 1 < count && heap->compare(item(heap, child), item(heap, child + 1)) < 0)
            child++;
        if (heap->compare(item(heap, parent), item(heap, child)) >= 0)
            return;
        swap(heap, parent, child);
    }
}

void qsort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    struct heap heap = {items, size, compare};
    for (size_t parent = count / 2; parent--;)
        sift_down(&heap, parent, count);
    while (count > 1) {
        swap(&heap, 0, --count);
        sift_down(&heap, 0, count);
    }
}
