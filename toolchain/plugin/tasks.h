/* The guest's stacks, as the plugin follows them. A task is whatever has a stack of its own. */
#ifndef SONDE_PLUGIN_TASKS_H
#define SONDE_PLUGIN_TASKS_H

#include "plugin/plugin.h"

#pragma GCC visibility push(hidden)

enum {
    MOST_TRAPS = 12,
    MOST_RETURNS = 8,
    NO_CPU = -1
};

/* What the link register holds. */
struct link {
    enum {
        LINK_STALE,
        LINK_FRESH,  /* the return address of frame `depth`, counted from 1 */
        LINK_PUSHED, /* the same, and it has its slot */
        LINK_LOADED  /* whatever `slot` held */
    } state;
    uint32_t depth;
    uint64_t slot;
};

/* A trap that its task has not yet gone on from. */
struct trap {
    /* The branch before a trap has led nowhere yet, and is followed when the task goes on. */
    struct exit exit;
    struct slots slots;
    struct link link;
    uint64_t anchors[2]; /* where its handler saved the task's registers: first and last */
    uint64_t restored;   /* where registers were last restored from */
    uint64_t clock, time;
    struct site *vector;
    uint32_t depth; /* of the frames that it interrupted */
    uint32_t handler, node;
    uint8_t entry;
    bool is_open;    /* its handler is running */
    bool is_guessed; /* only the look of the code made it a trap */
    bool ends_by_return;
};

struct task {
    struct trace_stack *stack;
    struct task *newer, *older;   /* by when they last ran */
    const struct task *successor; /* that its last trap returned to */
    int cpu;
    uint32_t thread;
    uint32_t noted; /* frames below this one can be found by their slots */
    /* Until its first push shows whether a copied stack is a fork's or a new thread's: */
    uint64_t copied_slot;
    uint32_t copied_depth;
    struct link link;
    uint32_t trap_count;
    struct trap traps[MOST_TRAPS];
};

/* What the next steps show about the stack that they run on. */
struct outlook {
    uint32_t returns[MOST_RETURNS]; /* the functions that are returned to, outwards */
    uint32_t return_count;
    uint64_t slot; /* the first that is used; 0 if none */
    uint32_t returns_before_slot;
};

/* One move of one CPU. */
struct move {
    unsigned cpu;
    struct task *task; /* the CPU's; it changes with a switch */
    const struct exit *from;
    const struct slots *slots;
    struct block *to;
    uint64_t time;
    const struct outlook *outlook; /* NULL unless it was asked for */
};

static inline struct trace_frame *top_frame(const struct task *task)
{
    return &task->stack->frames[task->stack->depth - 1];
}

static inline struct trap *top_trap(struct task *task)
{
    return task->trap_count ? &task->traps[task->trap_count - 1] : NULL;
}

/* tree.c */

uint32_t node_for(uint32_t parent, uint32_t function, enum trace_entry entry);
/* The function to show for a block, which for code without a symbol is its address. */
uint32_t shown_function(const struct block *block);
uint32_t handler_for(uint32_t function, enum trace_entry entry);
uint32_t take_thread(uint32_t program, uint32_t function);
/* Lets the next task of the same kind have the thread. */
void release_thread(uint32_t thread);
uint32_t thread_of_node(uint32_t node);
void record_cost(uint32_t function, uint64_t cost, uint32_t node, uint64_t time);

/* tasks.c */

/* All tasks, from the one that was switched to last. */
extern struct task *newest_task;

struct task *task_on(unsigned cpu);
void switch_to(struct move *move, struct task *task);
/* Switches to a new task, which has no frames and no thread yet. */
void switch_to_new_task(struct move *move);
/* Gives the task, which has no frames, the thread for its first function. */
void assign_thread(struct task *task, uint32_t program, uint32_t function);
/* The same for the block that the move leads to, which becomes its outermost frame. */
void begin_task(struct move *move);
struct trace_frame *push_frame(struct move *move, enum trace_frame_kind kind,
                               enum trace_entry entry);
void push_inner_frame(struct move *move);
/* Pushes a frame that was not seen to be entered. */
void push_copied_frame(struct task *task, uint32_t node);
/* Makes the function that the move leads to the innermost, in place of another. */
void replace_frame(struct move *move);
void pop_frame(struct task *task);
/* Pops all frames above a depth, and the traps that interrupted them. */
void unwind(struct task *task, uint32_t depth);
/* Pops the frames of a trap's handler, and the traps within it. The trap stays. */
void close_trap(struct task *task, struct trap *trap);
/* The depth of the innermost frame, up to `depth`, that is part of the stack. */
uint32_t visible_depth(const struct task *task, uint32_t depth);
/* Notes that a slot holds the return address of a task's frame, counted from 1. */
void note_slot(struct task *task, uint32_t depth, uint64_t slot);
/* Where a return would lead now, as far as is known. */
uint64_t expected_return(const struct task *task);
/* The task and depth that a return through a slot to a block leads to, or NULL. */
struct task *find_by_slot(const struct move *move, uint64_t slot, uint32_t *depth);

/* calls.c and traps.c. These return false, with nothing changed, if they need an outlook. */

bool follow_move(struct move *move);
bool follow_branch(struct move *move);
/* Stays in the innermost frame, whichever function the move leads to. */
void go_on(struct move *move);
/* Goes to a place in the middle of a function, which a stack should already hold. */
bool land(struct move *move, uint64_t slot, bool may_switch);

/* forks.c */

/* A forked task goes on from a call that only its parent made. Its stack is a copy of one of those
 * that the call was made from; without any, the stack is broken. It becomes a new task's, or
 * replaces the present one's. */
bool copy_stack(struct move *move, bool is_new);
/* Takes the copied frames away again if the task's first slot lies far from its parent's. */
void check_copy(struct task *task, uint64_t slot);
/* Notes the stack that a call or syscall is made from. The site may be NULL. */
void remember_site(struct site *site, const struct task *task);

/* lookahead.c: how badly the outlook fits a task's lowest `depth` frames. */
uint64_t misfit(const struct outlook *outlook, const struct task *task, uint32_t depth);

#pragma GCC visibility pop

#endif
