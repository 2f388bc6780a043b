/* Gathers the steps in the order in which they were given. */
#include "sonde/run_options.h"

static struct step_list steps;
static bool spares_disks;

static bool option_expect(const struct option *option, const char *text, struct sonde_error *error)
{
    SONDE_APPEND(*(struct step_list *)option->target, (struct step){STEP_EXPECT, text});
    return *text || sonde_fail(error, "the text is empty; in the shell, quote a prompt as '$ '");
}

static bool option_send(const struct option *option, const char *text, struct sonde_error *error)
{
    (void)error;
    SONDE_APPEND(*(struct step_list *)option->target, (struct step){STEP_SEND, text});
    return true;
}

static bool option_start(const struct option *option, const char *text, struct sonde_error *error)
{
    if (steps_find(option->target, 0, STEP_START))
        return sonde_fail(error, "a recording starts only once");
    SONDE_APPEND(*(struct step_list *)option->target, (struct step){STEP_START, text});
    return true;
}

const struct option_group run_options = {
    "Driving your own kernel's console, in the order given",
    (const struct option[]){
        {"expect", 0, "TEXT", "wait for TEXT; as the last step, end the run there", option_expect,
         &steps, NULL},
        {"send", 0, "LINE", "type LINE and Enter", option_send, &steps, NULL},
        {"start", 0, NULL, "leave all that came before out of the recording", option_start, &steps,
         NULL},
        {"snapshot", 0, NULL, "leave the guest's disk images as they are", option_flag,
         &spares_disks, NULL},
        {0},
    },
};

bool has_run_options(void)
{
    return steps.count > 0 || spares_disks;
}

void apply_run_options(struct run *run)
{
    run->own_name = program_path;
    run->steps = steps;
    run->spares_disks = spares_disks;
}
