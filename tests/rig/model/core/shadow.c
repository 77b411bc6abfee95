// SPDX-License-Identifier: GPL-2.0
/*
 * The truth that call stacks are held to: the user-mode calls that the core has retired and that
 * have not returned. It keeps them by where their return addresses lie, and so needs to know
 * nothing of threads, signals or fibers.
 */

#include <inttypes.h>
#include <limits.h>
#include <sys/syscall.h>

#include <glib.h>

#include "model.h"

/* A prime above the size of any program's code, so that few other words pass for one. */
#define RETURN_ADDRESSES 67108859
/* Marks one that no call has put there, and that may be mere data. */
#define COPIED BIT(63)

#define PAGE_SHIFT 12
#define PAGE_SLOTS 512
#define SLOT	   sizeof(uint64_t)

/* So much memory without an open call is the end of a stack. */
#define LARGEST_FRAME (192U << 10)
#define KERNEL_STACK  (16U << 10)

static GMutex lock;
static GHashTable *pages; /* Of return addresses, by address space and page. */
static bool is_return_address[RETURN_ADDRESSES];
static int64_t number;
static FILE *file;

/* NULL if there is none, and it is not to be @made. */
static uint64_t *slot_find(struct lsk_cpu *cpu, uint64_t address, bool made)
{
	struct lsk_shadow *shadow = &cpu->shadow;
	uint64_t key = address >> PAGE_SHIFT ^ cpu->space;

	if (shadow->key != key || !shadow->page) {
		g_mutex_lock(&lock);
		if (!pages)
			pages = g_hash_table_new(NULL, NULL);
		shadow->key = key;
		shadow->page = g_hash_table_lookup(pages, GSIZE_TO_POINTER(key));
		if (!shadow->page && made) {
			shadow->page = g_new0(uint64_t, PAGE_SLOTS);
			g_hash_table_insert(pages, GSIZE_TO_POINTER(key), shadow->page);
		}
		g_mutex_unlock(&lock);
	}
	return shadow->page ? &shadow->page[address / SLOT % PAGE_SLOTS] : NULL;
}

void lsk_shadow_call(struct lsk_cpu *cpu, uint64_t address, uint64_t return_address)
{
	is_return_address[return_address % RETURN_ADDRESSES] = true;
	*slot_find(cpu, address, true) = return_address;
}

void lsk_shadow_return(struct lsk_cpu *cpu, uint64_t address)
{
	*slot_find(cpu, address, true) = 0;
}

static bool word_is_return_address(uint64_t word)
{
	return word && is_return_address[word % RETURN_ADDRESSES];
}

/* V8 pops a return address and pushes it again elsewhere, and Go moves whole stacks. */
void lsk_shadow_store(struct lsk_cpu *cpu, uint64_t address, uint64_t word)
{
	if (cpu->ring == LSK_USER && word_is_return_address(word))
		*slot_find(cpu, address, true) = word | COPIED;
}

/* Only a system call leaves the stack pointer as it was, and it is good until the next switch. */
void lsk_shadow_enter(struct lsk_cpu *cpu)
{
	uint64_t sp = lsk_register_read(LSK_RSP);
	bool keeps_stack = cpu->ring == LSK_KERNEL && lsk_ring_of(sp) == LSK_USER &&
			   lsk_register_read(LSK_RAX) != SYS_rt_sigreturn;

	cpu->shadow.entry_sp = keeps_stack ? sp : 0;
	cpu->shadow.entry_stack = cpu->shadow.stack = 0;
}

/* Each task has a kernel stack of its own. */
void lsk_shadow_call_in_kernel(struct lsk_cpu *cpu, uint64_t address)
{
	struct lsk_shadow *shadow = &cpu->shadow;

	if (!shadow->entry_stack)
		shadow->entry_stack = address / KERNEL_STACK;
	shadow->stack = address / KERNEL_STACK;
}

/* A longjmp() or an exit leaves calls behind, so the memory must still hold each. */
static void calls_print(struct lsk_cpu *cpu, uint64_t sp)
{
	for (uint64_t at = sp & ~(SLOT - 1), found = at; at - found < LARGEST_FRAME; at += SLOT) {
		const uint64_t *slot = slot_find(cpu, at, false);
		uint64_t word;

		if (!slot) {
			at |= BIT(PAGE_SHIFT) - SLOT;
		} else if (*slot && lsk_memory_read(at, &word, sizeof(word)) &&
			   word == (*slot & ~COPIED)) {
			g_string_append_printf(cpu->shadow.line, " %" PRIx64, *slot);
			found = at;
		}
	}
}

static void line_write(const struct lsk_cpu *cpu, const char *line)
{
	char path[PATH_MAX];

	g_mutex_lock(&lock);
	if (number != lsk_options.stack_log) {
		if (file)
			fclose(file);
		number = lsk_options.stack_log;
		snprintf(path, sizeof(path), "%s/stacks-%" PRId64 ".txt", lsk_branch_log_dir,
			 number);
		file = fopen(path, "we");
		if (!file)
			lsk_fault(cpu, "cannot write %s", path);
	}
	if (file) {
		fprintf(file, "%s\n", line);
		fflush(file);
	}
	g_mutex_unlock(&lock);
}

/* The calls that were open as the instruction began, or in the kernel as user mode was left. */
void lsk_shadow_log(struct lsk_cpu *cpu, const struct lsk_point *point)
{
	struct lsk_shadow *shadow = &cpu->shadow;
	uint64_t flags, general[LSK_R15 + 1];
	enum lsk_kind kind = point->insn->kind;

	if (!shadow->line)
		shadow->line = g_string_new(NULL);
	g_string_printf(shadow->line, "%x %" PRIx64 " %" PRIx64, cpu->index, lsk_tsc_now(),
			point->pc);
	if (lsk_ring_of(point->pc) == LSK_USER) {
		lsk_pebs_registers_get(point, &flags, general);
		if (kind == LSK_KIND_RETURN)
			g_string_append_printf(shadow->line, " %" PRIx64, point->next_pc);
		/* V8 keeps one in a register while it builds a frame. */
		for (size_t i = 0; i < ARRAY_SIZE(general); i++) {
			if (word_is_return_address(general[i]))
				g_string_append_printf(shadow->line, " %" PRIx64,
						       (uint64_t)(general[i] | COPIED));
		}
		if (kind == LSK_KIND_CALL || kind == LSK_KIND_CALL_INDIRECT)
			general[LSK_RSP] += SLOT;
		calls_print(cpu, general[LSK_RSP]);
	} else if (shadow->entry_sp && shadow->stack == shadow->entry_stack) {
		calls_print(cpu, shadow->entry_sp);
	}
	line_write(cpu, shadow->line->str);
}
