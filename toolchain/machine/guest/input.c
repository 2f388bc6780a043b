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

/* True once the reply is complete. Input that cannot be read, as under nohup, has ended. */
static bool fill_reply(struct input *input)
{
    struct link_input_reply *reply = &input->reply;
    while (host_is_readable(STDIN_FILENO, 0)) {
        ssize_t got =
            read(STDIN_FILENO, reply->bytes + reply->size, input->request.size - reply->size);
        if (got < 0 && (errno == EINTR || errno == EAGAIN))
            break;
        reply->size += SONDE_MAX(got, 0);
        if (got <= 0 || !input->fills_requests || (uint64_t)reply->size == input->request.size)
            return true;
    }
    return false;
}

bool input_serve(struct input *input, bool may_wait, struct sonde_error *error)
{
    if (!input->is_waiting)
        return true;
    bool is_complete = fill_reply(input);
    if (!is_complete && may_wait)
        return true;
    size_t size = offsetof(struct link_input_reply, bytes) + input->reply.size;
    if (!is_complete && input->reply.size == 0)
        input->reply.size = LINK_INPUT_NOT_YET;
    input->is_waiting = false;
    return pwrite(input->ram, &input->reply, size, input->request.reply_offset) >= 0 ||
           sonde_fail_errno(error, "cannot put the input into the guest's memory");
}
