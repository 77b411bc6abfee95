// SPDX-License-Identifier: GPL-2.0
/*
 * bottlenecks CASE AMOUNT [mended]: each case has one known bottleneck, on the line that a comment
 * marks with its name. The mended one does the same work without it.
 */
#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <random>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <sched.h>
#include <sys/prctl.h>

#define SEPARATE __attribute__((noinline, noclone))

namespace
{
bool mended;
volatile uint64_t sink;

void threads_run(unsigned int count, const std::function<void(unsigned int)> &work)
{
	std::vector<std::thread> threads;

	for (unsigned int i = 0; i < count; i++) {
		threads.emplace_back([&work, i] {
			cpu_set_t cpus;

			CPU_ZERO(&cpus);
			CPU_SET(i % std::thread::hardware_concurrency(), &cpus);
			sched_setaffinity(0, sizeof(cpus), &cpus);
			work(i);
		});
	}
	for (std::thread &thread : threads)
		thread.join();
}

SEPARATE void write_log(size_t lines)
{
	std::ofstream log("/dev/null");

	for (size_t i = 0; i < lines; i++) {
		log.put('x');
		if (!mended)
			log.flush(); // syscalls
	}
}

/* The allocator maps a block of this size anew each time. */
SEPARATE void fill_frames(size_t frames)
{
	const size_t bytes = 40 << 20, page = 4096;
	std::unique_ptr<volatile char[]> frame;

	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	while (frames--) {
		if (!frame || !mended)
			frame.reset(new char[bytes]);
		for (size_t at = 0; at < bytes; at += page)
			frame[at] = 1; // faults
	}
}

SEPARATE uint64_t hash_rounds(uint64_t value, unsigned int rounds)
{
	while (rounds--)
		value = value * 31 + (value >> 7);
	return value;
}

SEPARATE void count_words(std::mutex &mutex, std::map<uint64_t, int> &counts, size_t words)
{
	for (size_t i = 0; i < words; i++) {
		uint64_t word = mended ? hash_rounds(i, 100000) : 0;
		std::lock_guard<std::mutex> guard(mutex); // lock

		counts[(mended ? word : hash_rounds(i, 100000)) % 64]++;
	}
}

void share_map(size_t words)
{
	std::map<uint64_t, int> counts;
	std::mutex mutex;

	threads_run(6, [&](unsigned int) { count_words(mutex, counts, words); });
}

SEPARATE void retry_later(size_t tries)
{
	for (size_t i = 0; i < tries; i++) {
		sink = hash_rounds(i, 100000);
		if (!mended)
			std::this_thread::sleep_for(std::chrono::milliseconds(20)); // sleep
	}
}

SEPARATE void select_large(const std::vector<uint8_t> &values, std::vector<uint8_t> &large)
{
	uint8_t *out = large.data();

	for (uint8_t value : values) {
		if (value >= 128) // mispredicts
			*out++ = value;
	}
}

void filter(size_t passes)
{
	std::vector<uint8_t> values(1 << 16), large(values.size());
	std::minstd_rand random;

	for (size_t i = 0; i < values.size(); i++)
		values[i] = mended ? i >> 8 : random() >> 8;
	while (passes--)
		select_large(values, large);
}

SEPARATE uint64_t sum_matrix(const std::vector<uint32_t> &cells, size_t outers, size_t inners,
			     size_t outer_step, size_t inner_step)
{
	uint64_t sum = 0;

	for (size_t outer = 0; outer < outers; outer++) {
		for (size_t inner = 0; inner < inners; inner++)
			sum += cells[outer * outer_step + inner * inner_step]; // stride
	}
	return sum;
}

/* The rows' length is not a constant, so only a register has the stride. */
void columns(size_t passes)
{
	const size_t rows = 4096, length = 256 + !passes;
	std::vector<uint32_t> cells(rows * length, 1);

	while (passes--)
		sink = mended ? sum_matrix(cells, rows, length, length, 1) :
				sum_matrix(cells, length, rows, 1, length);
}

SEPARATE uint64_t sum_list(const std::list<uint64_t> &items)
{
	return std::accumulate(items.begin(), items.end(), uint64_t(0)); // pointer_chasing
}

void walk(size_t passes)
{
	std::vector<std::list<uint64_t>::iterator> order;
	std::list<uint64_t> items(150000, 1), shuffled;

	for (auto item = items.begin(); item != items.end(); item++)
		order.push_back(item);
	if (!mended)
		std::shuffle(order.begin(), order.end(), std::minstd_rand());
	for (auto item : order)
		shuffled.splice(shuffled.end(), items, item);
	while (passes--) {
		sink = sum_list(shuffled);
		shuffled.front()++;
	}
}

SEPARATE uint64_t sum_stream(const std::vector<uint64_t> &values, size_t count)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < count; i += 8)
		sum += values[i]; // streaming
	return sum;
}

void stream(size_t passes)
{
	std::vector<uint64_t> values(1 << 20, 1);
	size_t parts = mended ? 512 : 1;

	for (size_t i = 0; i < passes * parts; i++) {
		sink = sum_stream(values, values.size() / parts);
		values[0]++;
	}
}

alignas(64) std::array<std::atomic<uint64_t>, 16> hits;

SEPARATE void count_hits(std::atomic<uint64_t> &counter, size_t count)
{
	while (count--)
		counter.store(counter.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed); // false_sharing
}

void share_line(size_t count)
{
	threads_run(2, [count](unsigned int i) { count_hits(hits[mended ? 8 * i : i], count); });
}

SEPARATE uint64_t bucket_keys(const std::vector<uint32_t> &keys, uint32_t buckets)
{
	uint64_t sum = 0;

	if (mended)
		return std::accumulate(keys.begin(), keys.end(), sum, [=](uint64_t all, uint32_t key) { return all + (key & (buckets - 1)); });
	for (uint32_t key : keys)
		sum += key % buckets; // divider
	return sum;
}

void divide(size_t passes)
{
	std::vector<uint32_t> keys(4096);

	std::iota(keys.begin(), keys.end(), 0);
	while (passes--) {
		sink = bucket_keys(keys, 1024 + !sink);
		keys[0]++;
	}
}

SEPARATE uint64_t hash_text(const std::string &text)
{
	uint64_t hash = 3;

	if (mended) {
		for (size_t i = 0; i < text.size(); i += sizeof(hash)) {
			uint64_t word;

			memcpy(&word, &text[i], sizeof(word));
			hash += word;
		}
		return hash;
	}
	for (unsigned char byte : text)
		hash = (hash * hash + byte) * hash * 0x100000001b3; // dependency_chain
	return hash;
}

void chain(size_t passes)
{
	std::string text(4096, 'x');

	while (passes--) {
		sink = hash_text(text);
		text[0]++;
	}
}

/* Each is 1 KiB of code. */
template <size_t N> SEPARATE void rule()
{
	asm volatile(".rept 146; add %0, %%r8; .endr" : : "i"(1000 + N) : "r8");
}

template <size_t... N> constexpr auto rules_list(std::index_sequence<N...>)
{
	return std::array<void (*)(), sizeof...(N)>{ rule<N>... };
}

SEPARATE void apply_rules(size_t passes)
{
	static constexpr auto rules = rules_list(std::make_index_sequence<256>());
	size_t mask = mended ? 3 : rules.size() - 1;

	for (size_t i = 0; i < passes * rules.size(); i++)
		rules[i & mask](); // code_footprint
}

void two_at_once(size_t passes)
{
	filter(passes);
	divide(9 * passes);
}
} // namespace

int main(int argc, char **argv)
{
	const std::map<std::string, void (*)(size_t)> cases = {
		{ "syscalls", write_log },
		{ "faults", fill_frames },
		{ "lock", share_map },
		{ "sleep", retry_later },
		{ "mispredicts", filter },
		{ "stride", columns },
		{ "pointer_chasing", walk },
		{ "streaming", stream },
		{ "false_sharing", share_line },
		{ "divider", divide },
		{ "dependency_chain", chain },
		{ "code_footprint", apply_rules },
		{ "two", two_at_once },
	};

	if (argc < 3 || !cases.count(argv[1])) {
		fputs("usage: bottlenecks CASE AMOUNT [mended]\n", stderr);
		return 2;
	}
	mended = argc > 3;
	cases.at(argv[1])(strtoull(argv[2], nullptr, 10));
	return 0;
}
