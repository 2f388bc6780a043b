/* Sends the job's files to the host. */
#ifndef INIT_FILES_H
#define INIT_FILES_H

#include <stdbool.h>

/* Sends all that was written below the working directory, and then the end mark. */
void send_changed_files(bool with_content);

#endif
