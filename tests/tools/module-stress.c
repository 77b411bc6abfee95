// SPDX-License-Identifier: GPL-2.0
/* Seeded wear on the module: many captures, failed allocations, damaged requests. Only in the rig. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/cpuid.h"
#include "capture/module/netlink.h"
#include "capture/module/plan.h"
#include "capture/module/ring.h"
#include "capture/module/session.h"

#define FAIL_NTH "/proc/thread-self/fail-nth"

static unsigned int seed = 1;

/* Between them they use every facility. */
static const struct kind {
	const char *events;
	enum lsk_stacks stacks;
	uint32_t branches;
	uint32_t kevents;
	bool traced;
} kinds[] = {
	{ "instructions:upp,branches:u", LSK_STACKS_LBR, .kevents = LSK_KEVENTS_DEFAULT },
	{ "cycles:pp", LSK_STACKS_DWARF, .kevents = LSK_KEVENT_STACKS | LSK_KEVENT_SYSCALL },
	{ "cycles:pp", LSK_STACKS_UNWIND, .kevents = LSK_KEVENTS_DEFAULT },
	{ "branches", LSK_STACKS_FP, .branches = LSK_BRANCH_ANY },
	{ "cpu-clock", LSK_STACKS_FP, .kevents = LSK_KEVENT_SMI },
	{ NULL, LSK_STACKS_NONE, .traced = true },
};

static void plan_make(struct lsk_plan *plan, const struct kind *kind, bool follows)
{
	struct lsk_session *session = lsk_session_open();
	struct lsk_request request = {
		.stacks = kind->stacks,
		.period = kind->events ? 200003 : 0,
		.kevents_named = true,
		.trace = { .wanted = kind->traced, .bytes = LSK_MIN_TRACE_BYTES },
		.config = { .branches = kind->branches,
			    .kevents = kind->kevents,
			    .ring_bytes = LSK_MIN_RING_BYTES,
			    .max_tasks = 16 },
	};

	if (kind->events)
		lsk_vec_push(&request.events, kind->events);
	if (!session || lsk_plan_make(plan, &request, lsk_session_machine(session)))
		errx(1, "%s", lsk_error_message());
	lsk_cpuset_of_system(&plan->config.cpus, "online");
	if (follows)
		lsk_vec_push(&plan->config.tids, gettid());
	lsk_vec_free(&request.events);
	lsk_session_close(session);
}

/* Ends in one of three ways: a stop, the last close, or the last unmapping. */
static int capture_run(const struct lsk_config *config, unsigned int ending)
{
	struct lsk_session *session = lsk_session_open();
	struct lsk_ring ring;
	bool mapped = false;
	int err = session ? lsk_session_configure(session, config) : LSK_ERR_SYSTEM;

	if (!err) {
		err = lsk_ring_map(&ring, lsk_session_fd(session), 0);
		mapped = !err;
	}
	if (!err)
		err = lsk_session_start(session);
	if (!err)
		usleep(rand_r(&seed) % 2000);
	if (!err && ending == 0)
		err = lsk_session_stop(session);
	if (mapped && ending != 2)
		lsk_ring_unmap(&ring);
	lsk_session_close(session);
	if (mapped && ending == 2)
		lsk_ring_unmap(&ring);
	return err;
}

static void cycles_run(unsigned int count)
{
	static struct lsk_plan plans[2 * LSK_ARRAY_SIZE(kinds)];

	for (size_t i = 0; i < LSK_ARRAY_SIZE(plans); i++)
		plan_make(&plans[i], &kinds[i / 2], i % 2);
	for (unsigned int i = 0; i < count; i++) {
		size_t which = rand_r(&seed) % LSK_ARRAY_SIZE(plans);

		if (capture_run(&plans[which].config, rand_r(&seed) % 3))
			errx(1, "cycle %u, plan %zu: %s", i, which, lsk_error_message());
	}
	printf("%u\n", count);
}

/*
 * Fails the first allocation of a capture, then the second, until a capture has no more. Prints
 * each refusal.
 */
static void allocations_fail(void)
{
	int fd = open(FAIL_NTH, O_RDWR);

	if (fd < 0)
		err(1, FAIL_NTH);
	for (size_t i = 0; i < LSK_ARRAY_SIZE(kinds); i++) {
		char left[16] = "0";
		struct lsk_plan plan;

		plan_make(&plan, &kinds[i], true);
		for (int nth = 1; left[0] == '0'; nth++) {
			int refused;

			if (pwrite(fd, left, snprintf(left, sizeof(left), "%d", nth), 0) < 0)
				err(1, FAIL_NTH);
			refused = capture_run(&plan.config, 0);
			if (pread(fd, left, sizeof(left), 0) < 0 || pwrite(fd, "0", 1, 0) < 0)
				err(1, FAIL_NTH);
			if (refused)
				puts(lsk_error_message());
		}
		if (capture_run(&plan.config, 0))
			errx(1, "after the failures: %s", lsk_error_message());
		lsk_plan_free(&plan);
	}
}

static struct nlmsghdr *request_begin(struct lsk_netlink *link, enum lsk_command command,
				      uint64_t cookie)
{
	struct nlmsghdr *request = lsk_netlink_begin(link, command);

	mnl_attr_put_u64(request, LSK_ATTR_COOKIE, cookie);
	return request;
}

static void sound_attributes_put(struct nlmsghdr *request)
{
	mnl_attr_put_u8(request, LSK_ATTR_CPUS, 3);
	mnl_attr_put_u32(request, LSK_ATTR_RING_BYTES, LSK_MIN_RING_BYTES);
	mnl_attr_put_u32(request, LSK_ATTR_FLAGS, LSK_CAPTURE_LBR_STACK);
	mnl_attr_put_u32(request, LSK_ATTR_BRANCHES, 0);
	mnl_attr_put_u32(request, LSK_ATTR_KEVENTS, LSK_KEVENT_SCHED);
	mnl_attr_put_u32(request, LSK_ATTR_MAX_TASKS, 16);
	mnl_attr_put_u32(request, LSK_ATTR_TID, gettid());
	for (int slot = 0; slot < 2; slot++) {
		struct nlattr *nest = mnl_attr_nest_start(request, LSK_ATTR_COUNTER);

		mnl_attr_put_u8(request, LSK_COUNTER_SLOT, slot);
		mnl_attr_put_u32(request, LSK_COUNTER_FLAGS,
				 LSK_COUNT_USER | (slot ? LSK_COUNT_PRECISE : 0));
		mnl_attr_put_u64(request, LSK_COUNTER_CONFIG, 0xc4);
		mnl_attr_put_u64(request, LSK_COUNTER_EXTRA, 0);
		mnl_attr_put_u64(request, LSK_COUNTER_PERIOD, 0x1001);
		mnl_attr_nest_end(request, nest);
	}
}

/* What the module takes in spite of the damage is also started. */
static void requests_damage(unsigned int count)
{
	struct lsk_netlink *link = lsk_netlink_open();
	unsigned int started = 0;

	for (unsigned int i = 0; i < count; i++) {
		int fd = open("/dev/" LSK_DEVICE_NAME, O_RDWR);
		struct nlmsghdr *request;
		uint64_t cookie;
		size_t kept;

		if (!link || read(fd, &cookie, sizeof(cookie)) < 0)
			err(1, "cannot reach the module");
		request =
			request_begin(link, i % 8 ? LSK_CMD_CONFIGURE : rand_r(&seed) % 12, cookie);
		kept = request->nlmsg_len;
		sound_attributes_put(request);
		for (int flips = 1 + rand_r(&seed) % 2; flips; flips--)
			((char *)request)[kept + rand_r(&seed) % (request->nlmsg_len - kept)] ^=
				1 << rand_r(&seed) % 8;
		if (rand_r(&seed) % 8 == 0)
			request->nlmsg_len -= rand_r(&seed) % (request->nlmsg_len - kept);
		if (!lsk_netlink_call(link, NULL, NULL)) {
			request_begin(link, LSK_CMD_START, cookie);
			started += !lsk_netlink_call(link, NULL, NULL);
		}
		close(fd);
	}
	lsk_netlink_close(link);
	printf("%u\n", started);
}

int main(int argc, char **argv)
{
	if (!lsk_cpuid_is_emulated())
		errx(2, "this runs only in the rig");
	if (argc == 3 && strcmp(argv[1], "cycles") == 0)
		cycles_run(strtoul(argv[2], NULL, 10));
	else if (argc == 3 && strcmp(argv[1], "requests") == 0)
		requests_damage(strtoul(argv[2], NULL, 10));
	else if (argc == 2 && strcmp(argv[1], "allocations") == 0)
		allocations_fail();
	else
		errx(2, "give cycles N, requests N or allocations");
	return 0;
}
