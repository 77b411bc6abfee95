// SPDX-License-Identifier: GPL-2.0
/* A client that misuses the module's interface on purpose. It runs only in the rig. */
#include "support/c/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/cpuid.h"
#include "capture/module/netlink.h"
#include "capture/module/ring.h"
#include "capture/module/session.h"

#define DEVICE	   "/dev/" LSK_DEVICE_NAME
#define PAGE_BYTES 4096

struct client {
	int fd;
	uint64_t cookie;
	struct lsk_netlink *link;
};

static struct client client_open(void)
{
	struct client client = { .fd = open(DEVICE, O_RDWR), .link = lsk_netlink_open() };

	assert_non_null(client.link);
	assert_int_equal(read(client.fd, &client.cookie, 8), 8);
	return client;
}

static void client_close(struct client *client)
{
	close(client->fd);
	lsk_netlink_close(client->link);
}

static struct nlmsghdr *request_begin(struct client *client, enum lsk_command command)
{
	struct nlmsghdr *request = lsk_netlink_begin(client->link, command);

	mnl_attr_put_u64(request, LSK_ATTR_COOKIE, client->cookie);
	return request;
}

/* Returns an errno. */
static int request_send(struct client *client)
{
	return lsk_netlink_call(client->link, NULL, NULL) ? errno : 0;
}

static struct nlmsghdr *configure_begin(struct client *client)
{
	struct nlmsghdr *request = request_begin(client, LSK_CMD_CONFIGURE);

	mnl_attr_put_u8(request, LSK_ATTR_CPUS, 1);
	mnl_attr_put_u32(request, LSK_ATTR_RING_BYTES, LSK_MIN_RING_BYTES);
	return request;
}

static void counter_put(struct nlmsghdr *request, const struct lsk_counter *counter)
{
	struct nlattr *nest = mnl_attr_nest_start(request, LSK_ATTR_COUNTER);

	mnl_attr_put_u8(request, LSK_COUNTER_SLOT, counter->slot);
	mnl_attr_put_u32(request, LSK_COUNTER_FLAGS, counter->flags | LSK_COUNT_USER);
	mnl_attr_put_u64(request, LSK_COUNTER_CONFIG, counter->config);
	mnl_attr_put_u64(request, LSK_COUNTER_EXTRA, counter->extra);
	mnl_attr_put_u64(request, LSK_COUNTER_PERIOD, counter->period);
	mnl_attr_nest_end(request, nest);
}

/* A running capture of CPU 0 in which each of our system calls writes two records. */
static struct client client_start(struct lsk_ring *ring)
{
	struct client client = client_open();
	struct nlmsghdr *request = configure_begin(&client);

	mnl_attr_put_u32(request, LSK_ATTR_KEVENTS, LSK_KEVENT_SYSCALL);
	mnl_attr_put_u32(request, LSK_ATTR_TID, gettid());
	counter_put(request, &(struct lsk_counter){ .config = 0xc0 });
	assert_int_equal(request_send(&client), 0);
	assert_int_equal(lsk_ring_map(ring, client.fd, 0), 0);
	request_begin(&client, LSK_CMD_START);
	assert_int_equal(request_send(&client), 0);
	return client;
}

static void counters_that_could_fault_are_refused(void **state)
{
	static const struct {
		struct lsk_counter counter;
		const char *reason;
	} cases[] = {
		{ { .slot = 12, .config = 0xc0 }, "no such counter" },
		{ { .slot = 48 }, "no such counter" },
		{ { .config = 1ULL << 19 }, "bits that this counter does not have" },
		{ { .slot = 32, .config = 0xc0 }, "bits that this counter does not have" },
		{ { .config = 0x01cd, .extra = 1ULL << 63 }, "bits that this CPU does not have" },
		{ { .config = 0xc0, .extra = 1 }, "no register for one" },
		{ { .config = 0xc0, .period = 1 }, "too short" },
		{ { .config = 0xc0, .period = 1ULL << 47 }, "too long" },
		{ { .slot = 35, .flags = LSK_COUNT_METRICS, .period = 999 }, "cannot sample" },
		{ { .slot = LSK_SLOT_TIMER, .period = 100 }, "shorter than the interrupt-rate" },
	};
	struct client client = client_open();

	for (size_t i = 0; i < LSK_ARRAY_SIZE(cases); i++) {
		counter_put(configure_begin(&client), &cases[i].counter);
		assert_int_not_equal(request_send(&client), 0);
		/* Skylake has no SLOTS counter. */
		if (cases[i].counter.flags && strstr(lsk_error_message(), "no such counter"))
			continue;
		if (!strstr(lsk_error_message(), cases[i].reason))
			fail_msg("case %zu: %s", i, lsk_error_message());
	}
	client_close(&client);
}

static void unknown_attributes_flags_and_cookies_are_refused(void **state)
{
	struct client client = client_open();

	mnl_attr_put_u32(configure_begin(&client), 200, 0);
	assert_int_equal(request_send(&client), EINVAL);
	mnl_attr_put_u32(configure_begin(&client), LSK_ATTR_FLAGS, 1U << 30);
	assert_int_equal(request_send(&client), EINVAL);
	mnl_attr_put_u32(request_begin(&client, LSK_CMD_STOP), LSK_ATTR_CPU, 0);
	assert_int_equal(request_send(&client), EINVAL);
	client.cookie++;
	configure_begin(&client);
	assert_int_equal(request_send(&client), ENOENT);
	client_close(&client);
}

static void requests_out_of_turn_are_refused(void **state)
{
	struct client client = client_open();
	struct client running;
	struct lsk_ring ring;

	request_begin(&client, LSK_CMD_START);
	assert_int_equal(request_send(&client), EINVAL);
	assert_ptr_equal(mmap(NULL, PAGE_BYTES, PROT_READ, MAP_SHARED, client.fd, 0), MAP_FAILED);

	running = client_start(&ring);
	configure_begin(&client);
	assert_int_equal(request_send(&client), EBUSY);
	request_begin(&client, LSK_CMD_STOP);
	assert_int_equal(request_send(&client), 0);
	mnl_attr_put_u32(request_begin(&running, LSK_CMD_READ), LSK_ATTR_CPU, 1);
	assert_int_equal(request_send(&running), EINVAL);
	request_begin(&running, LSK_CMD_START);
	assert_int_equal(request_send(&running), EINVAL);

	lsk_ring_unmap(&ring);
	client_close(&running);
	client_close(&client);
}

static void only_the_tail_can_be_written(void **state)
{
	const int both = PROT_READ | PROT_WRITE;
	struct lsk_ring ring;
	struct client client = client_start(&ring);
	uint64_t data = ring.header->areas[1].offset;

	assert_int_equal(ring.header->areas[1].kind, LSK_AREA_DATA);
	assert_ptr_equal(mmap(NULL, PAGE_BYTES, both, MAP_SHARED, client.fd, 0), MAP_FAILED);
	assert_ptr_equal(mmap(NULL, ring.size, both, MAP_SHARED, client.fd, data), MAP_FAILED);
	assert_ptr_equal(mmap(NULL, ring.size, PROT_READ, MAP_PRIVATE, client.fd, data),
			 MAP_FAILED);
	assert_ptr_equal(mmap(NULL, 2 * ring.size, PROT_READ, MAP_SHARED, client.fd, data),
			 MAP_FAILED);
	assert_int_equal(mprotect((void *)ring.header, PAGE_BYTES, both), -1);
	assert_int_equal(mprotect((void *)ring.data, ring.size, both), -1);
	lsk_ring_unmap(&ring);
	client_close(&client);
}

/* Seeded: the reader takes random amounts at random times, and nothing may go uncounted. */
static void stored_and_lost_add_up(void **state)
{
	static uint64_t words[LSK_MIN_RING_BYTES / 8];
	uint64_t made = 0, stored = 0, told = 0;
	struct lsk_ring ring;
	struct client client = client_start(&ring);
	unsigned int seed = 7;

	for (int round = 0; round <= 20; round++) {
		size_t size;

		for (int calls = round < 20 ? rand_r(&seed) % 2500 : 0; calls; calls--, made++)
			getppid();
		size = lsk_ring_measure(&ring, round < 19 ? rand_r(&seed) % ring.size : ring.size);
		lsk_ring_take(&ring, words, size);
		for (size_t at = 0; at < size / 8;) {
			const struct lsk_record_lost *record = (const void *)&words[at];

			stored += record->head.arg == SYS_getppid &&
				  (record->head.type == LSK_RECORD_SYSCALL_ENTRY ||
				   record->head.type == LSK_RECORD_SYSCALL_EXIT);
			told += record->head.type == LSK_RECORD_LOST ? record->count : 0;
			at += record->head.words;
		}
	}
	assert_true(told > 0 && told <= ring.header->lost[LSK_LOSS_EVENTS]);
	assert_int_equal(stored + ring.header->lost[LSK_LOSS_EVENTS], 2 * made);
	lsk_ring_unmap(&ring);
	client_close(&client);
}

static void a_scribbled_tail_only_loses_records(void **state)
{
	struct lsk_ring ring;
	struct client client = client_start(&ring);
	unsigned int seed = 11;
	uint64_t head;

	for (int round = 0; round < 20000; round++) {
		uint64_t noise = (uint64_t)rand_r(&seed) << rand_r(&seed) % 40;

		ring.reader->tail = round % 2 ? ring.header->head - noise : noise;
		getppid();
	}
	assert_true(ring.header->lost[LSK_LOSS_EVENTS] > 0);

	head = ring.reader->tail = ring.header->head;
	getppid();
	assert_true(ring.header->head > head);
	lsk_ring_unmap(&ring);
	client_close(&client);
}

static void a_mapping_keeps_the_capture_and_a_child_gets_none(void **state)
{
	struct lsk_ring ring;
	struct client client = client_start(&ring);
	uint64_t head;
	int status;

	close(client.fd);
	client.fd = -1;
	head = ring.header->head;
	getppid();
	assert_true(ring.header->head > head);

	if (!fork())
		_exit(msync((void *)ring.header, PAGE_BYTES, MS_ASYNC) ? errno : 0);
	wait(&status);
	assert_int_equal(WEXITSTATUS(status), ENOMEM);

	lsk_ring_unmap(&ring);
	request_begin(&client, LSK_CMD_STOP);
	assert_int_equal(request_send(&client), ENOENT);
	client_close(&client);
}

static void poll_tells_of_the_watermark_and_the_stop(void **state)
{
	struct lsk_ring ring;
	struct client client = client_start(&ring);
	struct pollfd watch = { .fd = client.fd, .events = POLLIN };
	struct epoll_event event = { .events = EPOLLIN };
	int epoll = epoll_create1(0);

	assert_int_equal(poll(&watch, 1, 0), 0);
	while (lsk_ring_unread(&ring) < ring.size / 4)
		getppid();
	assert_true(poll(&watch, 1, 0) == 1 && watch.revents == POLLIN);

	/* A reader that took more than the watermark is still woken at the next one. */
	for (int calls = 0; calls < 100; calls++)
		getppid();
	ring.reader->tail = ring.tail = ring.header->head;
	assert_int_equal(epoll_ctl(epoll, EPOLL_CTL_ADD, client.fd, &event), 0);
	while (lsk_ring_unread(&ring) < ring.size / 4 - 256)
		assert_int_equal(epoll_wait(epoll, &event, 1, 0), 0);
	while (lsk_ring_unread(&ring) < ring.size / 4)
		getppid();
	assert_int_equal(epoll_wait(epoll, &event, 1, 1000), 1);
	close(epoll);

	request_begin(&client, LSK_CMD_STOP);
	assert_int_equal(request_send(&client), 0);
	assert_true(poll(&watch, 1, 0) == 1 && (watch.revents & POLLHUP));
	lsk_ring_unmap(&ring);
	client_close(&client);
}

static void nothing_is_open_to_a_user(void **state)
{
	struct client client = { .fd = open(DEVICE, O_RDONLY), .link = lsk_netlink_open() };

	assert_int_equal(client.fd, -1);
	assert_non_null(client.link);
	for (int command = LSK_CMD_INFO; command <= LSK_CMD_STOP; command++) {
		lsk_netlink_begin(client.link, command);
		assert_int_equal(request_send(&client), EPERM);
	}
	lsk_netlink_close(client.link);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest as_user[] = { cmocka_unit_test(nothing_is_open_to_a_user) };
	const struct CMUnitTest as_root[] = {
		cmocka_unit_test(counters_that_could_fault_are_refused),
		cmocka_unit_test(unknown_attributes_flags_and_cookies_are_refused),
		cmocka_unit_test(requests_out_of_turn_are_refused),
		cmocka_unit_test(only_the_tail_can_be_written),
		cmocka_unit_test(stored_and_lost_add_up),
		cmocka_unit_test(a_scribbled_tail_only_loses_records),
		cmocka_unit_test(a_mapping_keeps_the_capture_and_a_child_gets_none),
		cmocka_unit_test(poll_tells_of_the_watermark_and_the_stop),
	};
	struct lsk_cpuset first = { .words = { 1 } };

	if (!lsk_cpuid_is_emulated() || lsk_cpuset_set_affinity(&first, 0)) {
		lsk_note("module-client runs only in the rig");
		return 2;
	}
	cmocka_set_message_output(CM_OUTPUT_TAP);
	if (argc > 1)
		return cmocka_run_group_tests(as_user, NULL, NULL);
	return cmocka_run_group_tests(as_root, NULL, NULL);
}
