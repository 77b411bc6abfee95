// SPDX-License-Identifier: GPL-2.0
/*
 * stack-check CAPTURE TRUTH [-v]: holds each sample's stack to the calls that the rig's model had open
 * for it, or that gdb found, and prints the counts as JSON. With -v, the stacks that are at fault go to
 * standard error.
 *
 * A stack is wrong if it has a call that was not open, or has them in another order. Frames that
 * are no calls, such as a signal's and those of tail calls, leave no return address to judge by.
 */
#include <err.h>
#include <inttypes.h>

#include "base/containers/search.h"
#include "base/cpuset.h"
#include "query/reader.h"
#include "symbols/tasks.h"

#define MAX_CALL_BYTES 15
/* In the CPU's place: the time is CLOCK_MONOTONIC_RAW, and the thread stands still from then on. */
#define BY_TIME 0xffff

/* In a return address: the program copied it there, and it may be mere data. */
#define COPIED (1ULL << 63)

struct truth {
	uint64_t time;
	uint64_t ip;
	LSK_VEC(uint64_t) returns;
};

struct cpu {
	LSK_VEC(struct truth) truths;
	size_t next;
	bool has_switched; /* Since its last sample. */
};

struct check {
	struct lsk_reader reader;
	struct cpu cpus[LSK_MAX_CPUS];
	bool is_by_time;
	bool is_verbose;
	uint64_t samples, whole, judged, wrong, incomplete;
};

static void truths_read(struct check *check, const char *path)
{
	FILE *file = fopen(path, "re");
	g_autofree char *line = NULL;
	size_t room = 0;

	if (!file)
		err(1, "%s", path);
	while (getline(&line, &room, file) > 0) {
		char *at = line;
		uint64_t cpu = strtoull(at, &at, 16), address;
		struct truth truth = { 0 };

		check->is_by_time = cpu == BY_TIME;
		truth.time = strtoull(at, &at, 16);
		truth.ip = strtoull(at, &at, 16);
		while ((address = strtoull(at, &at, 16)))
			lsk_vec_push(&truth.returns, address);
		lsk_vec_push(&check->cpus[cpu < LSK_MAX_CPUS ? cpu : 0].truths, truth);
	}
	fclose(file);
}

/* Each stop counts once, with its first sample. */
static const struct truth *stop_find(struct check *check, const struct lsk_event *event)
{
	uint64_t ns = lsk_stream_time_to_ns(check->reader.stream, event->time);
	struct cpu *all = &check->cpus[0];

	while (all->next + 1 < all->truths.count && all->truths.items[all->next + 1].time < ns)
		all->next++;
	if (all->next == all->truths.count || all->truths.items[all->next].time > ns ||
	    all->truths.items[all->next].ip != event->sample.ip)
		return NULL;
	return &all->truths.items[all->next++];
}

/* The model logs each instruction that it samples just before the sample gets its time. */
static const struct truth *truth_find(const struct cpu *cpu, const struct lsk_event *event)
{
	size_t count =
		lsk_count_before(i, cpu->truths.count, cpu->truths.items[i].time <= event->time);
	const struct truth *truth = count ? &cpu->truths.items[count - 1] : NULL;

	return truth && truth->ip == event->sample.ip ? truth : NULL;
}

static bool frame_is_call(const struct lsk_frame *frame)
{
	const struct lsk_site *site = lsk_frame_site(frame);
	const struct lsk_image *image = site->function->binary->image;
	struct lsk_instruction instruction;

	if (!image || !site->function->extent)
		return frame->inexact;
	return !frame->inexact && lsk_code_decode(image, frame->address, &instruction) &&
	       instruction.control == LSK_CONTROL_CALL;
}

/* By the place in the file, since V8 maps its builtins twice. */
static bool frame_returns_to(struct check *check, uint32_t pid, const struct lsk_frame *frame,
			     uint64_t address)
{
	const struct lsk_frame *last_byte =
		lsk_symbols_frame(check->reader.symbols, pid, (address & ~COPIED) - 1);

	return last_byte->symbol->object == frame->symbol->object &&
	       last_byte->address - frame->address < MAX_CALL_BYTES;
}

static void fault_print(struct check *check, const char *fault, const struct lsk_event *event,
			const struct lsk_stack *stack, const struct truth *truth)
{
	if (!check->is_verbose)
		return;
	fprintf(stderr, "%s:", fault);
	for (size_t i = 0; i < stack->depth; i++) {
		g_autofree char *name = lsk_frame_format(stack->frames[i]);

		fprintf(stderr, " %s", name);
	}
	fputs("\n  open:", stderr);
	for (size_t i = 0; truth && i < truth->returns.count; i++) {
		g_autofree char *name = lsk_frame_format(lsk_symbols_frame(
			check->reader.symbols, event->pid, truth->returns.items[i] & ~COPIED));

		fprintf(stderr, " %s", name);
	}
	fputc('\n', stderr);
}

static void stack_judge(struct check *check, const struct lsk_event *event,
			const struct lsk_stack *stack, const struct truth *truth)
{
	size_t first = 0, at = 0, skipped = 0;

	while (first < stack->depth && stack->frames[first]->symbol->object->kernel)
		first++;
	check->judged++;
	/* The model has not seen the calls that a child inherits. */
	for (size_t i = first + 1; i < stack->depth && at < truth->returns.count; i++) {
		if (!frame_is_call(stack->frames[i]))
			continue;
		while (at < truth->returns.count &&
		       !frame_returns_to(check, event->pid, stack->frames[i],
					 truth->returns.items[at]))
			skipped += !(truth->returns.items[at++] & COPIED);
		if (at == truth->returns.count) {
			check->wrong++;
			fault_print(check, "wrong", event, stack, truth);
			return;
		}
		at++;
	}
	check->incomplete += skipped > 0;
	if (skipped)
		fault_print(check, "incomplete", event, stack, truth);
}

/* In the middle of a switch, the model may still have the other task's. */
static bool truth_is_for(struct check *check, const struct cpu *cpu, const struct truth *truth,
			 const struct lsk_event *event)
{
	if (cpu->has_switched && lsk_address_is_kernel(event->sample.ip))
		return false;
	lsk_vec_for_each(address, &truth->returns) {
		if (!(*address & COPIED))
			return lsk_space_find(lsk_symbols_space(check->reader.symbols, event->pid),
					      *address);
	}
	return false;
}

/* Its stack pointer may be on the new stack while the call on the old one is still open. */
static bool stack_is_switching(const struct lsk_stack *stack)
{
	return strstr(stack->frames[0]->symbol->name, "swapcontext");
}

static void sample_take(struct check *check, const struct cpu *cpu, const struct lsk_event *event)
{
	const struct truth *truth =
		check->is_by_time ? stop_find(check, event) : truth_find(cpu, event);
	const struct lsk_stack *stack;

	if (check->is_by_time && !truth)
		return;
	stack = lsk_symbols_stack(check->reader.symbols, event);
	check->samples++;
	check->whole += stack->state == LSK_STACK_WHOLE;
	if (lsk_stack_marker(stack))
		fault_print(check, lsk_stack_marker(stack), event, stack, truth);
	if (truth && truth_is_for(check, cpu, truth, event) && !stack_is_switching(stack))
		stack_judge(check, event, stack, truth);
}

static void event_take(void *context, const struct lsk_event *event)
{
	struct check *check = context;
	struct cpu *cpu = &check->cpus[LSK_MAX(event->cpu, 0)];

	if (event->type == LSK_EVENT_SAMPLE) {
		sample_take(check, cpu, event);
		cpu->has_switched = false;
	} else if (event->kernel.type == LSK_RECORD_SWITCH) {
		cpu->has_switched = true;
	}
}

int main(int argc, char **argv)
{
	static struct check check;

	if (argc < 3)
		errx(2, "give a capture and the model's log of stacks");
	check.is_verbose = argc > 3;
	truths_read(&check, argv[2]);
	if (lsk_reader_open(&check.reader, argv[1], NULL) ||
	    lsk_reader_visit(&check.reader,
			     LSK_EVENT_BIT(LSK_EVENT_SAMPLE) | LSK_EVENT_BIT(LSK_EVENT_KERNEL),
			     event_take, &check))
		errx(1, "%s", lsk_error_message());
	printf("{\"samples\": %" PRIu64 ", \"whole\": %" PRIu64 ", \"judged\": %" PRIu64
	       ", \"wrong\": %" PRIu64 ", \"incomplete\": %" PRIu64 ", \"batched\": %" PRIu64 "}\n",
	       check.samples, check.whole, check.judged, check.wrong, check.incomplete,
	       check.reader.description->batched_stacks);
	return 0;
}
