/* Circular doubly linked lists whose links are embedded in their items. */
#ifndef LIB_LIST_H
#define LIB_LIST_H

#include "lib/base.h"

struct list {
    struct list *next, *previous;
};

#define LIST_INIT(name)  \
    {                    \
        &(name), &(name) \
    }
#define LIST_ITEM(link, type, member) ((type *)((char *)(link)-offsetof(type, member)))

/* Declares `item`. The body may remove it, but no other. */
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and names
#define LIST_FOR_EACH(type, item, head, member)                                                    \
    for (type *item = LIST_ITEM((head)->next, type, member), *item##_next;                         \
         &item->member != (head) && (item##_next = LIST_ITEM(item->member.next, type, member), 1); \
         item = item##_next)
// NOLINTEND(bugprone-macro-parentheses)

static inline void list_init(struct list *head)
{
    head->next = head->previous = head;
}

static inline bool list_is_empty(const struct list *head)
{
    return head->next == head;
}

/* Before the head is the end of the list. */
static inline void list_insert_before(struct list *position, struct list *link)
{
    link->next = position;
    link->previous = position->previous;
    position->previous->next = link;
    position->previous = link;
}

/* Leaves the link as an empty list, so removing it twice is harmless. */
static inline void list_remove(struct list *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
    list_init(link);
}

#endif
