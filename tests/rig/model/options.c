// SPDX-License-Identifier: GPL-2.0
/* The model's options, set by "run --model" and "rig-ctl set". docs/rig.md describes them. */

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "model.h"

struct lsk_options lsk_options = { .lbr_wipe = 1, .lbr_tos = 13 };

static const struct lsk_option {
	const char *name;
	int64_t *value;
	int64_t least, most;
} options[] = {
	/* Broken hardware. */
	{ "count-error", &lsk_options.count_error, -100, 100 },
	{ "metrics-error", &lsk_options.metrics_error, 0, LSK_BUCKETS - 1 },
	{ "lbr-error", &lsk_options.lbr_error, -1000000, 1000000 },
	{ "pebs-ip-error", &lsk_options.pebs_ip_error, INT64_MIN, INT64_MAX },
	{ "pebs-tsc-error", &lsk_options.pebs_tsc_error, INT64_MIN, INT64_MAX },
	{ "pebs-address-error", &lsk_options.pebs_address_error, INT64_MIN, INT64_MAX },
	{ "pebs-loss", &lsk_options.pebs_loss, 0, 100 },
	{ "ibs-ip-error", &lsk_options.ibs_ip_error, INT64_MIN, INT64_MAX },
	{ "pmi-loss", &lsk_options.pmi_loss, 0, 100 },
	{ "pt-error", &lsk_options.pt_error, 0, 100 },
	/* Hardware that is awkward, but within its rights. */
	{ "pmi-delay", &lsk_options.pmi_delay, 0, 10000000 },
	{ "nmi-empty", &lsk_options.nmi_empty, 0, 2 },
	{ "nmi-late", &lsk_options.nmi_late, 0, 10000000 },
	{ "status-noise", &lsk_options.status_noise, 0, 1 },
	{ "lbr-wipe", &lsk_options.lbr_wipe, 0, 1 },
	{ "lbr-tos", &lsk_options.lbr_tos, 0, LSK_MAX_LBRS - 1 },
	{ "pt-overflow", &lsk_options.pt_overflow, 0, INT64_MAX },
	/* The rig itself. */
	{ "branch-log", &lsk_options.branch_log, 0, INT64_MAX },
	{ "stack-log", &lsk_options.stack_log, 0, INT64_MAX },
	{ "tick-handler", &lsk_options.tick_handler, INT64_MIN, 0 },
	{ "keep-going", &lsk_options.keep_going, 0, 1 },
	{ "hitm", &lsk_options.hitm, 0, 1 },
	{ "msr-probes", &lsk_options.msr_probes, 0, 1 },
	{ "miss-ns", &lsk_options.miss_ns, 0, 100000 },
};

static bool option_parse(const struct lsk_option *option, const char *text, FILE *complaints)
{
	int64_t value;
	char *end;

	errno = 0;
	value = strtoll(text, &end, 0);
	if (errno || end == text || *end || value < option->least || value > option->most) {
		fprintf(complaints, "model: %s takes a number from %" PRId64 " to %" PRId64 "\n",
			option->name, option->least, option->most);
		return false;
	}
	*option->value = value;
	return true;
}

bool lsk_option_set(const char *assignment, FILE *complaints)
{
	size_t length = strcspn(assignment, "=");
	const char *text = assignment[length] ? assignment + length + 1 : "";

	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		if (strlen(options[i].name) == length &&
		    !memcmp(options[i].name, assignment, length))
			return option_parse(&options[i], text, complaints);

	fprintf(complaints, "model: no option '%.*s'; there are:", (int)length, assignment);
	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		fprintf(complaints, " %s", options[i].name);
	fputc('\n', complaints);
	return false;
}

/* True for the given share of calls, evenly spread so that runs repeat. */
bool lsk_option_strikes(int64_t percent, int64_t *carry)
{
	*carry += percent;
	if (*carry < 100)
		return false;
	*carry -= 100;
	return true;
}
