/* SPDX-License-Identifier: GPL-2.0 */
/* From an event's name or terms to the bits that select it on one kind of core. */
#ifndef LSK_PMU_ENCODING_H
#define LSK_PMU_ENCODING_H

#include "pmu/model.h"
#include "pmu/pfm.h"

#define LSK_CONFIG_CODE	    0xffffULL /* The umask and the event. */
#define LSK_CONFIG_UMASK    0xff00ULL
#define LSK_CONFIG_AMD_HIGH (0xfULL << 32) /* Bits 11 to 8 of the event. */
#define LSK_CONFIG_ANY	    (1ULL << 21)

/* As in Intel's lists, event 0 with umask n + 1 stands for fixed counter n. */
#define LSK_CONFIG_FIXED(n) (((n) + 1ULL) << 8)
#define LSK_FIXED_SLOTS	    3

struct lsk_encoding {
	uint64_t config;
	uint64_t extra;
	uint8_t ibs;	/* 0, or the slot of the IBS unit that these are the settings of. */
	uint8_t metric; /* 0, or one more than a byte of IA32_PERF_METRICS. */
};

/*
 * @terms is what stands between the slashes of cpu/.../: a name or a raw code, fields such as
 * umask=0x20, or both. LSK_ERR_UNSUPPORTED means that the model has no such name.
 */
int lsk_encoding_parse(struct lsk_encoding *encoding, const struct lsk_model *model,
		       const char *terms);
/* As terms that lsk_encoding_parse() reads, newly allocated. */
char *lsk_encoding_format(const struct lsk_encoding *encoding);
bool lsk_encoding_equal(const struct lsk_encoding *a, const struct lsk_encoding *b);

/* Every name that lsk_encoding_parse() takes, once each. */
void lsk_encoding_visit_names(const struct lsk_model *model, lsk_name_visitor *visit,
			      void *context);
/* Up to three names near @name, as "A, B or C", newly allocated. NULL if none is near. */
char *lsk_encoding_suggest(const struct lsk_model *model, const char *name);

#endif
