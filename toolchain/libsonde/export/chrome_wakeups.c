/* Writes each wake-up as a flow: an arrow from the waker to where the thread began to run. */
#include "export/chrome.h"

#include "latency/wakeups.h"

#include <inttypes.h>

struct flows {
    struct sonde_chrome *chrome;
    uint64_t count;
};

/* Viewers tie each end of a flow to a slice, so each gets one of no length. */
static void put_end(struct flows *flows, char phase, const char *slice,
                    struct sonde_chrome_track track, uint64_t time_ns)
{
    struct sonde_chrome *chrome = flows->chrome;
    sonde_chrome_begin(chrome, 'X', "flow", slice, track, time_ns);
    sonde_chrome_put_duration(chrome, 0);
    sonde_put_char(chrome->output, '}');
    sonde_chrome_begin(chrome, phase, "flow", "wakeup", track, time_ns);
    sonde_put_format(chrome->output, ",\"id\":%" PRIu64 ",\"bp\":\"e\"}", flows->count);
}

static void put_flow(void *context, const struct sonde_wakeup *wakeup)
{
    struct flows *flows = context;
    struct sonde_chrome *chrome = flows->chrome;
    if (!wakeup->has_run)
        return;
    flows->count++;
    put_end(flows, 's', "wakes",
            wakeup->waker.thread ? chrome->tracks.items[wakeup->waker.thread->index]
                                 : sonde_chrome_interrupt_track(chrome, wakeup->ready_cpu),
            wakeup->ready_ns);
    put_end(flows, 'f', "runs", chrome->tracks.items[wakeup->thread->index], wakeup->run_ns);
}

void sonde_chrome_put_wakeups(struct sonde_chrome *chrome)
{
    struct sonde_profile *profile = chrome->export->profile;
    if (chrome->export->types & SONDE_BIT_OF(WAKEUP) &&
        sonde_profile_facts(profile)->events[SONDE_TYPE_WAKEUP])
        sonde_walk_wakeups(profile, put_flow, &(struct flows){.chrome = chrome});
}
