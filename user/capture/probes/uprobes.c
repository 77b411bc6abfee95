// SPDX-License-Identifier: GPL-2.0
#include "capture/probes/uprobes.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "base/files/file.h"
#include "capture/machine/clock.h"
#include "capture/perf/events/access.h"
#include "pmu/software.h"

#define DEFINITIONS LSK_TRACEFS "/uprobe_events"
#define GROUP	    "lowskid"

#define TRIAL_BATCHES	 9
#define TRIAL_HITS	 16
#define TRIAL_RING_BYTES (17 * 4096)

/* Never with O_TRUNC, which deletes the probes of every user. Returns an errno. */
static int line_write(const char *line)
{
	int fd = open(DEFINITIONS, O_WRONLY | O_APPEND | O_CLOEXEC);
	int err = fd < 0 || write(fd, line, strlen(line)) < 0 ? errno : 0;

	if (fd >= 0)
		close(fd);
	errno = err;
	return err;
}

static void event_remove(const char *name)
{
	g_autofree char *line = lsk_format("-:" GROUP "/%s\n", name + strlen(GROUP ":"));

	line_write(line);
}

/* A recorder that was killed has left its definition, which does nothing. One in use is refused. */
static void leftovers_remove(void)
{
	g_auto(GStrv) names = lsk_tracepoints_match(GROUP ":p*");

	for (char **name = names; *name; name++) {
		pid_t owner = (pid_t)strtol(*name + strlen(GROUP ":p"), NULL, 10);

		if (owner == getpid() || (kill(owner, 0) && errno == ESRCH))
			event_remove(*name);
	}
}

/* The file is named by a descriptor, since a definition cannot have a space in its path. */
static int site_define(const struct lsk_uprobes *uprobes, const struct lsk_probe_site *site,
		       size_t number, unsigned int nr_values)
{
	int fd = lsk_file_open_regular(site->path), err = 0;
	g_autoptr(GString) line = g_string_new(NULL);

	if (fd < 0)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot open %s to probe it: %m", site->path);
	g_string_printf(line, "p:" GROUP "/%s /proc/self/fd/%d:%#" PRIx64,
			uprobes->name + strlen(GROUP ":"), fd, site->offset);
	if (site->semaphore)
		g_string_append_printf(line, "(%#" PRIx64 ")", site->semaphore);
	g_string_append_printf(line, " site=\\%zu:u64 sp=%%sp:u64 caller=+0(%%sp):u64", number);
	/* Go keeps the goroutine in R14, and that begins with the bounds of its stack. */
	g_string_append(line,
			site->is_go ? " g=%r14:u64 top=+8(%r14):u64" : " g=\\0:u64 top=\\0:u64");
	for (unsigned int i = 0; i < nr_values; i++)
		g_string_append_printf(line, " v%u=%s:u64", i,
				       *site->values[i].text ? site->values[i].text : "\\0");
	if (line_write(g_string_append_c(line, '\n')->str))
		err = lsk_fail(LSK_ERR_SYSTEM,
			       "Linux refuses a uprobe in %s at offset %#" PRIx64
			       ": %m; " LSK_TRACEFS "/error_log may say why",
			       site->path, site->offset);
	close(fd);
	return err;
}

/* The kernel steps over a return out of line, so this costs what the dearer probes do. */
extern void lsk_uprobes_trial(void) __attribute__((visibility("hidden")));
asm(".pushsection .text\n"
    ".type lsk_uprobes_trial, @function\n"
    "lsk_uprobes_trial: ret\n"
    ".size lsk_uprobes_trial, 1\n"
    ".popsection\n");

static uint64_t trial_offset(void)
{
	g_autofree char *maps = lsk_process_read_maps(getpid());
	uint64_t address = (uintptr_t)lsk_uprobes_trial;
	struct lsk_maps_entry mapping;

	for (char *rest = maps; lsk_maps_next_code(&rest, &mapping);) {
		if (address >= mapping.start && address < mapping.end)
			return address - mapping.start + mapping.offset;
	}
	return UINT64_MAX;
}

static int rights_check(void)
{
	if (lsk_tracefs_check())
		return lsk_fail(LSK_ERR_UNSUPPORTED, "--message uses uprobes, and %s",
				lsk_error_message());
	if (!access(DEFINITIONS, W_OK))
		return 0;
	return lsk_fail(LSK_ERR_UNSUPPORTED, "--message uses uprobes, which %s",
			errno == ENOENT ? "this kernel lacks; use --pt, or stamps" : "need root");
}

int lsk_uprobes_define(struct lsk_uprobes *uprobes, const struct lsk_probe_plan *plan)
{
	const struct lsk_probe_site trial = { "/proc/self/exe", .offset = trial_offset() };
	int err = rights_check();

	if (err)
		return err;
	leftovers_remove();
	/* Another namespace may have a recorder with our id. */
	uprobes->name = lsk_format(GROUP ":p%d_%08x", getpid(), g_random_int());
	for (size_t i = 0; !err && i < plan->sites.count; i++)
		err = site_define(uprobes, &plan->sites.items[i], i, plan->nr_values);
	if (!err)
		err = site_define(uprobes, &trial, plan->sites.count, plan->nr_values);
	if (!err)
		err = lsk_tracepoint_id(uprobes->name, &uprobes->id);
	return err ? err : lsk_tracepoint_field(uprobes->name, "site", &uprobes->offset);
}

static int seconds_compare(const void *a, const void *b)
{
	return LSK_COMPARE(*(const double *)a, *(const double *)b);
}

static double trials_time(void)
{
	double seconds[TRIAL_BATCHES];

	for (int batch = 0; batch < TRIAL_BATCHES; batch++) {
		double began = lsk_clock_seconds();

		for (int hit = 0; hit < TRIAL_HITS; hit++)
			lsk_uprobes_trial();
		seconds[batch] = lsk_clock_seconds() - began;
	}
	qsort(seconds, TRIAL_BATCHES, sizeof(*seconds), seconds_compare);
	return seconds[TRIAL_BATCHES / 2] / TRIAL_HITS * 1e9;
}

int lsk_uprobes_measure(const struct lsk_uprobes *uprobes, double *ns)
{
	struct perf_event_attr attr = lsk_perf_dummy();
	uint64_t hits = 0;
	void *ring;
	int fd;

	attr.type = PERF_TYPE_TRACEPOINT;
	attr.config = uprobes->id;
	attr.sample_period = 1;
	attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW;
	attr.disabled = 0;
	fd = lsk_perf_event_open(&attr, 0, -1, -1);
	if (fd < 0)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot try a uprobe: %m");
	ring = mmap(NULL, TRIAL_RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	*ns = trials_time();
	if (read(fd, &hits, sizeof(hits)) < 0)
		hits = 0;
	if (ring != MAP_FAILED)
		munmap(ring, TRIAL_RING_BYTES);
	close(fd);
	if (hits >= TRIAL_BATCHES * TRIAL_HITS)
		return 0;
	return lsk_fail(
		LSK_ERR_UNSUPPORTED,
		"a uprobe on lowskid's own code was not hit, so they do not work here; use --pt, or stamps");
}

void lsk_uprobes_remove(struct lsk_uprobes *uprobes)
{
	if (uprobes->name)
		event_remove(uprobes->name);
	free(g_steal_pointer(&uprobes->name));
}
