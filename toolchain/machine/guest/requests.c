/* Puts the replies into the guest's memory. */
#include "machine/guest/requests.h"

#include "machine/guest/lending.h"
#include "machine/system.h"

#include <errno.h>
#include <unistd.h>

bool requests_begin(struct requests *requests, const struct link_request *request)
{
    if (request->size == 0 || request->size > LINK_REPLY_LIMIT ||
        request->reply_offset > requests->ram_size - sizeof requests->reply)
        return false;
    requests->request = *request;
    requests->reply.size = 0;
    requests->is_waiting = true;
    return true;
}

/* True once the reply is complete. Input that cannot be read, as under nohup, has ended. */
static bool read_input(struct requests *requests)
{
    struct link_reply *reply = &requests->reply;
    while (host_is_readable(STDIN_FILENO, 0)) {
        ssize_t got =
            read(STDIN_FILENO, reply->bytes + reply->size, requests->request.size - reply->size);
        if (got < 0 && (errno == EINTR || errno == EAGAIN))
            break;
        reply->size += SONDE_MAX(got, 0);
        if (got <= 0 || !requests->fills_input || (uint64_t)reply->size == requests->request.size)
            return true;
    }
    return false;
}

bool requests_serve(struct requests *requests, bool may_wait, struct sonde_error *error)
{
    if (!requests->is_waiting)
        return true;
    bool is_complete = true;
    if (requests->request.question == LINK_ASK_INPUT)
        is_complete = read_input(requests);
    else
        lending_answer(requests->lent_folders, &requests->request, &requests->reply);
    if (!is_complete && may_wait)
        return true;
    size_t size = offsetof(struct link_reply, bytes) + requests->reply.size;
    if (!is_complete && requests->reply.size == 0)
        requests->reply.size = LINK_INPUT_NOT_YET;
    requests->is_waiting = false;
    return pwrite(requests->ram, &requests->reply, size, requests->request.reply_offset) >= 0 ||
           sonde_fail_errno(error, "cannot put a reply into the guest's memory");
}
