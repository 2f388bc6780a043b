/* Frame records in a signal's frame, so that a walk from its handler finds the interrupted code. */
#ifndef ARCH_SIGNAL_RECORDS_H
#define ARCH_SIGNAL_RECORDS_H

#include "arch/arch.h"

struct signal_records {
    struct {
        uintptr_t next, address;
    } mark, pc, hint;
};

/*
 * `first` is the frame pointer that leads to them. The handler's return address stands in them once
 * more, as a mark. The hint is the interrupted link register, or the top of its stack.
 */
static inline struct signal_records signal_records(uintptr_t first, uintptr_t restorer,
                                                   uintptr_t pc, uintptr_t hint, uintptr_t fp)
{
    /* A word that can be no address would end the walk. */
    if (!hint || hint >= USER_END)
        hint = restorer;
    return (struct signal_records){
        {first + offsetof(struct signal_records, pc), restorer},
        {first + offsetof(struct signal_records, hint), pc},
        {fp, hint},
    };
}

#endif
