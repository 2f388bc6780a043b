/* The page's processes and threads, with their exact run times and counters. */
#include "viewer/data.h"

static void add_process(struct page_data *data, const struct sonde_profile_process *process)
{
    data_item(data);
    sonde_put_char(&data->json, '{');
    data_number_member(data, "pid", process->pid);
    data_text_member(data, "name", process->name);
    data_text_member(data, "executable", process->executable);
    if (process->has_exited)
        data_number_member(data, "status", process->exit_status);
    sonde_put_char(&data->json, '}');
}

static void add_thread(struct page_data *data, const struct sonde_profile_thread *thread)
{
    data_item(data);
    sonde_put_char(&data->json, '{');
    data_number_member(data, "tid", thread->tid);
    data_text_member(data, "name", thread->name);
    data_number_member(data, "process", thread->process->index);
    data_flag_member(data, "isIdle", thread->is_idle);
    if (thread->has_run_time) {
        data_number_member(data, "runTime", thread->run_ns);
        data_number_member(data, "overhead", thread->overhead_ns);
    }
    data_member(data, "counters");
    sonde_put_char(&data->json, '{');
    for (size_t i = 0; i < thread->counter_count; i++)
        data_number_member(data, thread->counters[i].name, thread->counters[i].value);
    sonde_put(&data->json, "}}");
}

void add_threads(struct page_data *data)
{
    data_member(data, "processes");
    sonde_put_char(&data->json, '[');
    const struct sonde_profile_process *process;
    for (size_t i = 0; (process = sonde_profile_process(data->profile, i)); i++)
        add_process(data, process);
    sonde_put_char(&data->json, ']');

    data_member(data, "threads");
    sonde_put_char(&data->json, '[');
    const struct sonde_profile_thread *thread;
    for (; (thread = sonde_profile_thread(data->profile, data->thread_count)); data->thread_count++)
        add_thread(data, thread);
    sonde_put_char(&data->json, ']');
}
