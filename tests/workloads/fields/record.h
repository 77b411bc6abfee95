/* SPDX-License-Identifier: GPL-2.0 */
/* A program's own record of its objects and their fields, on standard output, for fields-judge.py. */
#ifndef LSK_FIELDS_RECORD_H
#define LSK_FIELDS_RECORD_H

#include <signal.h>
#include <stddef.h>
#include <stdio.h>

#define RECORD_OBJECT(type, pointer) \
	printf("object\t%s\t%zu\t%zu\n", type, (size_t)(pointer), sizeof(*(pointer)))
#define RECORD_ARRAY(type, pointer, count) \
	printf("object\t%s\t%zu\t%zu\n", type, (size_t)(pointer), (count) * sizeof(*(pointer)))
#define RECORD_FIELD(name, type, member)                                           \
	printf("field\t%s\t%s\t%zu\t%zu\n", name, #member, offsetof(type, member), \
	       sizeof(((type *)0)->member))

/* step-accesses samples from one call to the next. Without it they do nothing. */
static inline void record_mark(void)
{
	fflush(stdout);
	raise(SIGURG);
}

#endif
