// SPDX-License-Identifier: GPL-2.0
/*
 * unstamped CASE COUNT [MILLISECONDS]: requests with no stamps, for 'record --message'.
 *
 *	serve	every eighth sleeps, faults or computes for MILLISECONDS, and is logged: id, kind, function
 *	flow	by their ids modulo 5, they recurse, throw, longjmp, end in a tail call, or just return
 *	loop	each is accepted in one thread and answered in another, between two USDT probes
 */
#include <err.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>

#define NAMED __attribute__((noipa))

using Clock = std::chrono::steady_clock;

static std::chrono::milliseconds delay;
static volatile uint64_t sum;
static jmp_buf way_out;

__attribute__((section(".probes"))) volatile unsigned short shop_accept_semaphore;
__attribute__((section(".probes"))) volatile unsigned short shop_answer_semaphore;

static inline void checksum(uint64_t rounds)
{
	while (rounds--)
		sum = sum * 31 + rounds;
}

namespace shop
{
NAMED void parse(uint64_t)
{
	checksum(100);
}

NAMED void parse(const char *)
{
	checksum(10);
}

NAMED void wait_for_disk()
{
	usleep(delay.count() * 1000);
	sum = sum + 1;
}

NAMED void fill_buffer()
{
	const size_t piece = 1 << 18;
	Clock::time_point until = Clock::now() + delay;

	while (Clock::now() < until) {
		void *memory = mmap(nullptr, piece, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		if (memory == MAP_FAILED)
			err(1, "cannot map a buffer");
		madvise(memory, piece, MADV_NOHUGEPAGE);
		for (size_t at = 0; at < piece; at += 4096)
			static_cast<volatile char *>(memory)[at] = 1;
	}
}

NAMED void compress()
{
	Clock::time_point until = Clock::now() + delay;

	while (Clock::now() < until) {
		for (int i = 0; i < 20000; i++)
			sum = sum * 37 + i;
	}
}

NAMED void store(uint64_t id)
{
	static const struct {
		void (*function)();
		const char *row;
	} delays[] = { { wait_for_disk, "blocked,shop::wait_for_disk" },
		       { fill_buffer, "fault,shop::fill_buffer" },
		       { compress, "running,shop::compress" } };

	if (id % 8 == 0) {
		delays[id / 8 % 3].function();
		printf("%lu,%s\n", id, delays[id / 8 % 3].row);
	}
	checksum(100);
}

NAMED void serve(uint64_t id, int size)
{
	parse(id);
	store(id);
	checksum(size);
}
}

extern "C" {
NAMED void reply(uint64_t id)
{
	if (id % 5 == 1)
		throw id;
	if (id % 5 == 2)
		longjmp(way_out, 1);
	usleep(id % 5 == 3 ? 3000 : 0);
	sum = sum + 1;
}

NAMED void handle(uint64_t id)
{
	if (id % 5 == 0) {
		handle(id + 1000004);
		checksum(10);
		return;
	}
	reply(id);
}

NAMED void accept_request(uint64_t id)
{
	if (shop_accept_semaphore)
		DTRACE_PROBE2(shop, accept, id, static_cast<int>(id % 3));
}

NAMED void answer_request(uint64_t id)
{
	if (shop_answer_semaphore)
		DTRACE_PROBE1(shop, answer, id);
}
}

static NAMED void flow_run(uint64_t id)
{
	try {
		if (!setjmp(way_out))
			handle(id);
	} catch (uint64_t) {
		shop::parse("");
	}
}

static void loop_run(uint64_t count)
{
	int ends[2];

	if (pipe(ends))
		err(1, "cannot make a pipe");
	std::thread worker([&] {
		for (uint64_t id; read(ends[0], &id, sizeof(id)) > 0;) {
			shop::parse(id);
			answer_request(id);
		}
	});
	for (uint64_t id = 101; id <= 100 + count; id++) {
		accept_request(id);
		if (write(ends[1], &id, sizeof(id)) < 0)
			err(1, "cannot hand a request over");
	}
	close(ends[1]);
	worker.join();
}

int main(int argc, char **argv)
{
	if (argc < 3)
		errx(2, "usage: unstamped serve|flow|loop COUNT [MILLISECONDS]");
	std::string name = argv[1];
	uint64_t count = strtoull(argv[2], nullptr, 10);

	delay = std::chrono::milliseconds(argc > 3 ? atoi(argv[3]) : 0);
	if (name == "loop")
		loop_run(count);
	for (uint64_t id = 1; id <= count && name != "loop"; id++) {
		if (name == "serve")
			shop::serve(id, 100 + id % 7);
		else
			flow_run(id);
	}
	return 0;
}
