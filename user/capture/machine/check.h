/* SPDX-License-Identifier: GPL-2.0 */
/* What a look at the machine found, and the reading of /proc and /sys that such looks share. */
#ifndef LSK_CAPTURE_MACHINE_CHECK_H
#define LSK_CAPTURE_MACHINE_CHECK_H

#include <dirent.h>

#include <jansson.h>

#include "base/cpuset.h"
#include "base/error.h"

enum lsk_verdict {
	LSK_VERDICT_OK,
	LSK_VERDICT_WARN,    /* It works, but worse than it could. */
	LSK_VERDICT_FAIL,    /* It does not work. */
	LSK_VERDICT_UNKNOWN, /* The source is missing or unreadable. */
};

/* Where checks go, and where they look. */
struct lsk_checker {
	json_t *checks;	  /* An array of { cpu, name, status, detail, fix }. */
	const char *root; /* What stands before /proc and /sys: "" but in tests. */
	int cpu;	  /* Negative for the machine as a whole, which leaves the field out. */
};

/* @fix may be NULL. */
void lsk_checker_add(struct lsk_checker *checker, const char *name, enum lsk_verdict verdict,
		     const char *fix, const char *detail_format, ...) LSK_PRINTF(5);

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

DIR *lsk_checker_open_dir(const struct lsk_checker *checker, const char *format, ...) LSK_PRINTF(2);
/* The next entry that is a number, or -1 at the end, where it closes @dir. @dir may be NULL. */
long lsk_dir_next_number(DIR *dir);

/* A few names for a message: "a, b, c and 9 more". All zeroes is empty. */
struct lsk_roster {
	char text[256];
	size_t shown_length;
	size_t count;
};

void lsk_roster_add(struct lsk_roster *roster, const char *format, ...) LSK_PRINTF(2);

#endif
