/* Recording a program because its environment says so, with no tool. */
#ifndef PROFILING_ENVIRONMENT_H
#define PROFILING_ENVIRONMENT_H

#include "lib/base.h"

/*
 * At the end of an exec. The variables follow one another, and `stack` is the new program's stack
 * pointer. It may sleep.
 */
void record_if_asked(const char *variables, size_t count, uintptr_t stack);

#endif
