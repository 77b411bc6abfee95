// SPDX-License-Identifier: GPL-2.0
#include "commands/skid/skid.h"

#include <string.h>

#include "base/cpuid.h"
#include "capture/capture.h"
#include "capture/count/count.h"
#include "query/reader.h"

#define TEXT(number)	#number
#define TEXT_OF(number) TEXT(number)

/* The loop is one no-op, the load, more no-ops, a decrement and the branch. */
#define LOAD_INDEX   1
#define BRANCH_INDEX (LSK_SKID_INSTRUCTIONS - 1)

/* clang-format off */
asm(".pushsection .text\n"
    ".p2align 12\n"
    ".type skid_loop, @function\n"
    "skid_loop:\n"
    "	nop\n"
    "	mov	(%rdi), %rdi\n"
    "skid_sled:\n"
    "	.fill	" TEXT_OF(LSK_SKID_INSTRUCTIONS) " - 4, 1, 0x90\n"
    "	dec	%rsi\n"
    "skid_branch:\n"
    "	jnz	skid_loop\n"
    "	ret\n"
    ".size skid_loop, . - skid_loop\n"
    ".popsection");
/* clang-format on */

#pragma GCC visibility push(hidden)
void skid_loop(const void *first, uint64_t iterations);
extern const char skid_sled[], skid_branch[];
#pragma GCC visibility pop

const char *const lsk_skid_loop_names[LSK_SKID_LOOPS] = { "load", "miss", "branch" };

struct node {
	_Alignas(64) const struct node *next;
};

struct tally {
	struct lsk_skid *skid;
	int cause;
};

struct work {
	const struct node *first;
	uint64_t iterations;
};

static const char *usual_event(enum lsk_skid_loop loop, const struct lsk_cpu_caps *caps)
{
	static const char *const intel[] = { "r81d0", "r20d1", "branches" };
	static const char *const amd[] = { "ls_dispatch.ld_dispatch", "ls_fills_from_memory",
					   "branches" };

	return (caps->vendor == LSK_VENDOR_AMD ? amd : intel)[loop];
}

static void work_run(void *context)
{
	const struct work *work = context;

	skid_loop(work->first, work->iterations);
}

/* Which of the loop's instructions is at @ip, or -1. */
static int index_of(uint64_t ip)
{
	if (ip < (uintptr_t)skid_loop || ip > (uintptr_t)skid_branch)
		return -1;
	if (ip == (uintptr_t)skid_branch)
		return BRANCH_INDEX;
	return ip < (uintptr_t)skid_sled ? ip - (uintptr_t)skid_loop :
					   LOAD_INDEX + 1 + ip - (uintptr_t)skid_sled;
}

static void sample_tally(void *context, const struct lsk_event *event)
{
	const struct tally *tally = context;
	int index = index_of(event->sample.ip);

	if (index < 0)
		return;
	tally->skid->by_distance[(index + LSK_SKID_INSTRUCTIONS - tally->cause) %
				 LSK_SKID_INSTRUCTIONS]++;
	tally->skid->samples++;
}

static int samples_tally(struct lsk_skid *skid, const char *path, int cause)
{
	struct lsk_reader reader;
	int err = lsk_reader_open(&reader, path, NULL);

	if (err)
		return err;
	err = lsk_reader_visit(&reader, LSK_EVENT_BIT(LSK_EVENT_SAMPLE), sample_tally,
			       &(struct tally){ skid, cause });
	lsk_reader_close(&reader);
	return err;
}

static void skid_measure(struct lsk_skid *skid, enum lsk_skid_loop loop,
			 const struct lsk_target *where)
{
	bool emulated = lsk_cpuid_is_emulated();
	/* A gigabyte is past any cache. A single node points to itself. */
	size_t count = loop != LSK_SKID_MISS ? 1 : emulated ? 1 << 17 : 1 << 24;
	struct node *nodes = aligned_alloc(sizeof(*nodes), count * sizeof(*nodes));
	uint64_t period = emulated ? 131 : 1009;
	struct work work = { nodes, period * (emulated ? 500 : 4000) };
	const char *event = skid->event;
	struct lsk_request request = {
		.target = { where->driver, .function = work_run, .context = &work,
			    .cpus = where->cpus },
		.events = { .items = &event, .count = 1 },
		.period = period,
	};
	struct lsk_capture capture;

	if (!nodes) {
		skid->refusal = lsk_strdup("there is no memory for the loop's data");
		return;
	}
	/* A full-period linear congruential sequence, which no prefetcher follows. */
	for (size_t i = 0; i < count; i++)
		nodes[i].next = &nodes[(i * 1664525 + 1013904223) % count];
	if (lsk_capture_make(&capture, &request) ||
	    samples_tally(skid, capture.path, loop == LSK_SKID_BRANCH ? BRANCH_INDEX : LOAD_INDEX))
		skid->refusal = lsk_strdup(lsk_error_message());
	else if (!skid->samples)
		skid->refusal =
			lsk_strdup("this loop does not cause that event; --loop chooses another");
	lsk_capture_free(&capture);
	free(nodes);
}

int lsk_skids_measure(struct lsk_skid skids[LSK_SKID_LEVELS], enum lsk_skid_loop loop,
		      const char *event, int cpu, enum lsk_driver_choice driver)
{
	static const char *const modifiers[LSK_SKID_LEVELS] = { "u", "up", "upp", "uppp" };
	struct lsk_target target = { .driver = driver };
	struct lsk_cpuset allowed;
	struct lsk_cores cores;
	int err = lsk_cpuset_get_affinity(&allowed, 0);

	if (err)
		return err;
	if (cpu < 0)
		cpu = lsk_cpuset_next(&allowed, -1);
	lsk_cpuset_add(&target.cpus, cpu);
	err = lsk_count_cores(&cores, &target);
	if (err)
		return err;
	event = event ?: usual_event(loop, &cores.kinds[0].caps);
	for (size_t i = 0; i < LSK_SKID_LEVELS; i++) {
		skids[i].event =
			lsk_format("%s%s%s", event, strchr(event, '/') ? "" : ":", modifiers[i]);
		skid_measure(&skids[i], loop, &target);
		if (skids[0].refusal)
			return lsk_fail(LSK_ERR_UNSUPPORTED, "%s", skids[0].refusal);
	}
	return 0;
}

void lsk_skids_free(struct lsk_skid skids[LSK_SKID_LEVELS])
{
	for (size_t i = 0; i < LSK_SKID_LEVELS; i++) {
		free(skids[i].event);
		free(skids[i].refusal);
	}
}

unsigned int lsk_skid_quantile(const struct lsk_skid *skid, double share)
{
	unsigned int distance = 0;

	for (uint64_t seen = skid->by_distance[0]; !seen || seen < share * skid->samples;)
		seen += skid->by_distance[++distance];
	return distance;
}
