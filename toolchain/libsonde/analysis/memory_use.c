/* Keeps running totals for each allocation site while the heap is walked. */
#include "analysis/memory_use.h"

#include "analysis/heap.h"

struct measuring {
    struct sonde_profile *profile;
    struct sonde_paths *paths;
    struct sonde_memory_use use;
    struct sonde_map site_of_stack, site_of_path; /* places in use.sites, plus one */
};

static struct sonde_memory_site *site_of(struct measuring *measuring,
                                         const struct sonde_block *block)
{
    uint64_t *known = sonde_map_at(&measuring->site_of_stack, block->stack);
    if (*known == 0) {
        uint32_t site = sonde_allocation_site(measuring->profile, block->stack, block->type);
        uint32_t path = sonde_path_of(measuring->paths, site);
        uint64_t *place = sonde_map_at(&measuring->site_of_path, path);
        if (*place == 0) {
            SONDE_APPEND(measuring->use.sites, (struct sonde_memory_site){.stack = path});
            *place = measuring->use.sites.count;
        }
        *known = *place;
    }
    return &measuring->use.sites.items[*known - 1];
}

static void count_beginning(struct sonde_memory_site *site, const struct sonde_block *block)
{
    site->allocations++;
    site->allocated += block->size;
    site->held += block->size;
    site->peak = SONDE_MAX(site->peak, site->held);
}

static void count_end(struct sonde_memory_site *site, const struct sonde_block *block)
{
    site->held -= block->size;
    if (block->fate != SONDE_FATE_FREED) {
        site->live_blocks++;
        site->live += block->size;
    }
}

static struct measuring *heap_of(struct measuring *heaps, const struct sonde_block *block)
{
    return &heaps[block->type == SONDE_TYPE_KMALLOC ? SONDE_KERNEL_HEAP : SONDE_USER_HEAP];
}

static void block_begins(void *context, const struct sonde_block *block)
{
    struct measuring *measuring = heap_of(context, block);
    count_beginning(&measuring->use.all, block);
    count_beginning(site_of(measuring, block), block);
}

static void block_ends(void *context, const struct sonde_block *block)
{
    struct measuring *measuring = heap_of(context, block);
    count_end(&measuring->use.all, block);
    count_end(site_of(measuring, block), block);
}

static int compare_sites(const void *first, const void *second)
{
    const struct sonde_memory_site *a = first, *b = second;
    if (a->live != b->live)
        return SONDE_COMPARE(b->live, a->live);
    if (a->allocated != b->allocated)
        return SONDE_COMPARE(b->allocated, a->allocated);
    return SONDE_COMPARE(a->stack, b->stack);
}

void sonde_measure_memory(struct sonde_profile *profile, struct sonde_memory_use uses[SONDE_HEAPS])
{
    struct sonde_paths *paths = sonde_paths_new(profile, false);
    struct measuring heaps[SONDE_HEAPS] = {{.profile = profile, .paths = paths},
                                           {.profile = profile, .paths = paths}};
    sonde_walk_heap(profile, sonde_weights[SONDE_WEIGHT_ALLOCATED].types,
                    &(struct sonde_heap_visitor){block_begins, block_ends, heaps});
    sonde_paths_free(paths);
    for (int i = 0; i < SONDE_HEAPS; i++) {
        sonde_map_free(&heaps[i].site_of_stack);
        sonde_map_free(&heaps[i].site_of_path);
        SONDE_SORT(heaps[i].use.sites, compare_sites);
        uses[i] = heaps[i].use;
    }
}
