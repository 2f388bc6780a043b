/* Puts standard input into the guest's memory. */
#include "machine/guest/input.h"

#include "machine/system.h"

#include <errno.h>
#include <unistd.h>

bool input_begin(struct input *input, const struct link_input_request *request)
{
    if (request->size == 0 || request->size > LINK_INPUT_LIMIT ||
        request->reply_offset > input->ram_size - sizeof input->reply)
        return false;
    input->request = *request;
    input->reply.size = 0;
    input->is_waiting = true;
    return true;
}

static void answer(struct input *input)
{
    size_t size = offsetof(struct link_input_reply, bytes) + SONDE_MAX(input->reply.size, 0);
    input->is_waiting = pwrite(input->ram, &input->reply, size, input->request.reply_offset) < 0;
}

void input_continue(struct input *input)
{
    struct link_input_reply *reply = &input->reply;
    while (input->is_waiting && host_is_readable(STDIN_FILENO, 0)) {
        ssize_t got =
            read(STDIN_FILENO, reply->bytes + reply->size, input->request.size - reply->size);
        if (got < 0 && (errno == EINTR || errno == EAGAIN))
            return;
        reply->size += SONDE_MAX(got, 0);
        if (got <= 0 || !input->fills_requests || (uint64_t)reply->size == input->request.size)
            answer(input);
    }
}

void input_answer_now(struct input *input)
{
    if (!input->is_waiting)
        return;
    if (input->reply.size == 0)
        input->reply.size = LINK_INPUT_NOT_YET;
    answer(input);
}
