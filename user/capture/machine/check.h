/* SPDX-License-Identifier: GPL-2.0 */
/* The results of checks on the machine, and the reading of /proc and /sys that they share. */
#ifndef LSK_CAPTURE_MACHINE_CHECK_H
#define LSK_CAPTURE_MACHINE_CHECK_H

#include <jansson.h>

#include "base/cpuset.h"
#include "capture/workload/proc.h"

enum lsk_verdict {
	LSK_VERDICT_OK,
	LSK_VERDICT_WARN,    /* It works, but worse than it could. */
	LSK_VERDICT_FAIL,    /* It does not work. */
	LSK_VERDICT_UNKNOWN, /* The source is missing or unreadable. */
};

/* Where checks go, and where they look. */
struct lsk_checker {
	json_t *checks;	  /* An array of { cpu, name, status, detail, fix }. */
	const char *root; /* The prefix of /proc and /sys: "" but in tests. */
	int cpu;	  /* Negative for the machine as a whole, which leaves the field out. */
};

/* @fix may be NULL. */
void lsk_checker_add(struct lsk_checker *checker, const char *name, enum lsk_verdict verdict,
		     const char *fix, const char *detail_format, ...) LSK_PRINTF(5);

#define lsk_check_ok(checker, name, ...) \
	lsk_checker_add(checker, name, LSK_VERDICT_OK, NULL, __VA_ARGS__)
/* These take a fix before the detail. */
#define lsk_check_warn(checker, name, ...) \
	lsk_checker_add(checker, name, LSK_VERDICT_WARN, __VA_ARGS__)
#define lsk_check_fail(checker, name, ...) \
	lsk_checker_add(checker, name, LSK_VERDICT_FAIL, __VA_ARGS__)
#define lsk_check_unknown(checker, name, ...) \
	lsk_checker_add(checker, name, LSK_VERDICT_UNKNOWN, __VA_ARGS__)

/* A file's first line, newly allocated, or NULL. */
char *lsk_checker_read(const struct lsk_checker *checker, const char *format, ...) LSK_PRINTF(2);
/* The number that a file starts with, or -1. */
long lsk_checker_read_number(const struct lsk_checker *checker, const char *format, ...)
	LSK_PRINTF(2);
/* Whether the file is there and holds a list of CPUs, which may be empty. */
bool lsk_checker_read_cpus(const struct lsk_checker *checker, struct lsk_cpuset *cpus,
			   const char *format, ...) LSK_PRINTF(3);
/* The last value of NAME= on the kernel's command line, newly allocated, or NULL. */
char *lsk_checker_boot_option(const struct lsk_checker *checker, const char *name);

/* A few names for a message: "a, b, c and 9 more". All zeroes is empty. */
struct lsk_name_list {
	char text[256];
	size_t shown_length;
	size_t count;
};

void lsk_name_list_add(struct lsk_name_list *list, const char *format, ...) LSK_PRINTF(2);

#endif
