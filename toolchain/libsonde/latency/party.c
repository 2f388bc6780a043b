/* Names threads, handlers and locks, and sums time by party. */
#include "latency/party.h"

#include <inttypes.h>
#include <stdio.h>

#define LABEL(label, ...) snprintf((label).text, sizeof(label).text, __VA_ARGS__)

struct sonde_label sonde_party_name(const struct sonde_party *party)
{
    struct sonde_label label;
    if (party->kind == SONDE_PARTY_THREAD)
        LABEL(label, "%s", party->thread->name);
    else if (party->kind != SONDE_PARTY_HANDLER)
        LABEL(label,
              party->kind == SONDE_PARTY_OUTSIDE ? "a thread outside the recording" : "unknown");
    else if (*party->name)
        LABEL(label, "%s", party->name);
    else
        LABEL(label, "interrupt %" PRIu64, party->number);
    return label;
}

struct sonde_label sonde_party_label(const struct sonde_party *party)
{
    struct sonde_label label = sonde_party_name(party);
    if (party->kind == SONDE_PARTY_THREAD && !party->thread->is_idle)
        LABEL(label, "%.64s (tid %" PRId64 ")", party->thread->name, party->thread->tid);
    else if (party->kind == SONDE_PARTY_HANDLER && *party->name)
        LABEL(label, "interrupt %s", party->name);
    return label;
}

bool sonde_same_party(const struct sonde_party *one, const struct sonde_party *other)
{
    return one->kind == other->kind && one->thread == other->thread && one->number == other->number;
}

void sonde_add_occupant(struct sonde_occupants *occupants, const struct sonde_party *party,
                        uint64_t ns)
{
    for (size_t i = 0; i < occupants->count; i++) {
        if (sonde_same_party(&occupants->items[i].party, party)) {
            occupants->items[i].ns += ns;
            return;
        }
    }
    SONDE_APPEND(*occupants, (struct sonde_occupant){*party, ns});
}

static int compare_occupants(const void *first, const void *second)
{
    const struct sonde_occupant *a = first, *b = second;
    return a->ns != b->ns
               ? SONDE_COMPARE(b->ns, a->ns)
               : strcmp(sonde_party_label(&a->party).text, sonde_party_label(&b->party).text);
}

void sonde_rank_occupants(struct sonde_occupants *occupants)
{
    SONDE_SORT(*occupants, compare_occupants);
}

struct sonde_label sonde_lock_label(const struct sonde_lock_name *lock)
{
    struct sonde_label label;
    if (*lock->name)
        LABEL(label, "%s", lock->name);
    else
        LABEL(label, "%s 0x%" PRIx64, *lock->kind ? lock->kind : "lock", lock->address);
    return label;
}

bool sonde_can_be_held(const struct sonde_lock_name *lock)
{
    return strcmp(lock->kind, "queue") != 0 && strcmp(lock->kind, "semaphore") != 0;
}
