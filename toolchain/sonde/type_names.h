/* The names of event types, as the choices of options. */
#ifndef SONDE_TYPE_NAMES_H
#define SONDE_TYPE_NAMES_H

#include "read/sonde_read.h"

#define NAME_OF_LISTED(name) name,
#define NAME_OF_EVENT(name) name,
#define NAME_OF_MARK(name)
#define NAME_OF_THREAD_END(name)
#define NAME_OF_CPU_END(name)
#define NAME_OF_INTERNAL(name)
#define NAME_IF_EVENT(constant, number, name, role, ...) NAME_OF_##role(name)

/* For an array's initializer. It ends with a comma. */
#define EVENT_TYPE_NAMES SONDE_TYPES(NAME_IF_EVENT)

#endif
