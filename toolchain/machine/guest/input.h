/* Answers the guest's requests for standard input, which is read only when the guest reads it. */
#ifndef MACHINE_GUEST_INPUT_H
#define MACHINE_GUEST_INPUT_H

#include "machine/guest/link.h"

struct input {
    int ram; /* the file that holds the guest's memory */
    uint64_t ram_size;
    /* Fill each request whole, so that the guest cannot tell how the bytes came in. */
    bool fills_requests;

    bool is_waiting; /* the link must not be read meanwhile: that is what holds the guest still */
    struct link_input_request request;
    struct link_input_reply reply;
};

/* False if the request is not a valid one. */
bool input_begin(struct input *input, const struct link_input_request *request);
/* Takes what standard input has just now, and answers if that is enough. Unless the guest
 * `may_wait`, it gets what has come so far, or is told to ask again. */
bool input_serve(struct input *input, bool may_wait, struct sonde_error *error);

#endif
