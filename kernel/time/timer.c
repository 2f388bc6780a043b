/* Timers. Each CPU's one-shot timer is set for its next tick, or an earlier deadline. */
#include "scheduler/cpu.h"
#include "time/time.h"

static struct list timers = LIST_INIT(timers); /* earliest first */

static struct timer *timer_at(struct list *link)
{
    return LIST_ITEM(link, struct timer, link);
}

/* Call it with interrupts off. */
static void interrupt_at(uint64_t deadline)
{
    uint64_t now = clock_ns();
    this_cpu()->timer_deadline = deadline;
    arch_timer_set(deadline > now ? deadline - now : 1);
}

static void interrupt_no_later_than(uint64_t deadline)
{
    unsigned long interrupts = interrupts_save();
    sonde_interrupts_off();
    if (deadline < this_cpu()->timer_deadline)
        interrupt_at(deadline);
    sonde_interrupts_on();
    interrupts_restore(interrupts);
}

void timer_init(struct timer *timer, void (*expire)(struct timer *timer))
{
    list_init(&timer->link);
    timer->expire = expire;
}

void timer_start(struct timer *timer, uint64_t deadline)
{
    timer_cancel(timer);
    timer->deadline = deadline;
    struct list *later = timers.next;
    while (later != &timers && timer_at(later)->deadline <= deadline)
        later = later->next;
    list_insert_before(later, &timer->link);
    interrupt_no_later_than(deadline);
}

/* Also starts a CPU's ticks. */
void timer_interrupt(void)
{
    struct cpu *cpu = this_cpu();
    uint64_t now = clock_ns();
    if (now >= cpu->next_tick)
        cpu->next_tick = now + TICK_NS;
    work_request(cpu, WORK_TIMER);
    interrupt_at(cpu->next_tick);
}

void timers_run(void)
{
    uint64_t now = clock_ns();
    while (!list_is_empty(&timers)) {
        struct timer *first = timer_at(timers.next);
        if (first->deadline > now) {
            interrupt_no_later_than(first->deadline);
            return;
        }
        timer_cancel(first);
        first->expire(first);
    }
}
