// SPDX-License-Identifier: GPL-2.0
/*
 * Every call to QEMU's plugin API, which moves between releases.
 *
 * The guest boots with only its intercepted instructions hooked. When something first starts to
 * count, QEMU's translations are thrown away and made again with hooks on every block, instruction
 * and access.
 */

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include <qemu-plugin.h>

#include "model.h"

/* Below this is real-mode code, whose addresses are not in RIP. */
#define REAL_MODE_END	0x100000
#define PAGE_MASK	(~0xfffULL)
#define MAX_INSN_LENGTH 15
/* Keeps two CPUs' gates out of one line of the host's cache. */
#define GATES_STRIDE 128

/* An intercepted instruction. */
struct lsk_site {
	const struct lsk_insn *insn; /* NULL before the guest is instrumented */
	uint64_t first_block_pc;
	uint16_t offset;
	uint8_t length;
	enum lsk_intercept intercept;
};

/* QEMU exports these, though they are not part of the plugin API. */
void *qemu_get_cpu(int index);
bool cpu_restore_state(void *cpu, uintptr_t host_pc);

QEMU_PLUGIN_EXPORT int qemu_plugin_version = QEMU_PLUGIN_VERSION;

struct lsk_cpu *lsk_cpus[LSK_MAX_CPUS];
unsigned int lsk_cpu_count;

static qemu_plugin_id_t plugin;
static struct qemu_plugin_scoreboard *scoreboard;
static struct qemu_plugin_register *registers[LSK_REGISTERS];
static atomic_bool instrumented;

#define GATE(member) qemu_plugin_scoreboard_u64_in_struct(scoreboard, struct lsk_gates, member)

static const char *const register_names[LSK_REGISTERS] = {
	"rax",	"rcx",	 "rdx",	  "rbx",   "rsp",   "rbp",   "rsi",   "rdi",	"r8",	"r9",
	"r10",	"r11",	 "r12",	  "r13",   "r14",   "r15",   "rip",   "eflags", "cs",	"cr3",
	"cr4",	"xmm0",	 "xmm1",  "xmm2",  "xmm3",  "xmm4",  "xmm5",  "xmm6",	"xmm7", "xmm8",
	"xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15",
};

static GByteArray *buffer_get(const void *data, size_t size)
{
	static __thread GByteArray *buffer;

	if (!buffer)
		buffer = g_byte_array_new();
	g_byte_array_set_size(buffer, 0);
	return size ? g_byte_array_append(buffer, data, size) : buffer;
}

void lsk_register_read_wide(enum lsk_register name, uint64_t value[2])
{
	GByteArray *buffer = buffer_get(NULL, 0);

	if (!qemu_plugin_read_register(registers[name], buffer))
		g_error("cannot read %s", register_names[name]);
	value[0] = 0;
	value[1] = 0;
	memcpy(value, buffer->data, MIN(buffer->len, 2 * sizeof(*value)));
}

uint64_t lsk_register_read(enum lsk_register name)
{
	uint64_t value[2];

	lsk_register_read_wide(name, value);
	return value[0];
}

void lsk_register_write(enum lsk_register name, uint64_t value)
{
	if (!qemu_plugin_write_register(registers[name], buffer_get(&value, sizeof(value))))
		g_error("cannot write %s", register_names[name]);
}

/* Both go through the page tables that are live, as the hardware's own accesses do. */
bool lsk_memory_read(uint64_t address, void *data, size_t size)
{
	GByteArray *buffer = buffer_get(NULL, 0);

	if (!qemu_plugin_read_memory_vaddr(address, buffer, size))
		return false;
	memcpy(data, buffer->data, size);
	return true;
}

bool lsk_memory_write(uint64_t address, const void *data, size_t size)
{
	return qemu_plugin_write_memory_vaddr(address, buffer_get(data, size));
}

void lsk_physical_read(uint64_t physical, void *data, size_t size)
{
	GByteArray *buffer = buffer_get(NULL, 0);

	if (qemu_plugin_read_memory_hwaddr(physical, buffer, size))
		g_error("cannot read at physical address %#" PRIx64, physical);
	memcpy(data, buffer->data, size);
}

void lsk_physical_write(uint64_t physical, const void *data, size_t size)
{
	if (qemu_plugin_write_memory_hwaddr(physical, buffer_get(data, size)))
		g_error("cannot write at physical address %#" PRIx64, physical);
}

uint32_t lsk_device_read(uint64_t physical)
{
	uint32_t value;

	lsk_physical_read(physical, &value, sizeof(value));
	return value;
}

void lsk_device_write(uint64_t physical, uint32_t value)
{
	lsk_physical_write(physical, &value, sizeof(value));
}

static void on_block(unsigned int index, void *block)
{
	struct lsk_cpu *cpu = lsk_cpus[index];

	if (cpu->sequel)
		lsk_intercept_finish(cpu);
	if (block)
		lsk_core_enter(cpu, block);
	else
		cpu->gates->blocks = 0;
}

static void on_step(unsigned int index, void *insn)
{
	lsk_core_reach(lsk_cpus[index], insn);
}

static void on_load(unsigned int index, qemu_plugin_meminfo_t info, uint64_t address, void *insn)
{
	if (lsk_cpus[index]->block)
		lsk_core_load(lsk_cpus[index], insn, address);
}

static void on_return(unsigned int index, qemu_plugin_meminfo_t info, uint64_t address, void *insn)
{
	struct lsk_cpu *cpu = lsk_cpus[index];
	qemu_plugin_mem_value popped;

	if (!cpu->block)
		return;
	popped = qemu_plugin_mem_get_value(info);
	cpu->return_pc = popped.type == QEMU_PLUGIN_MEM_VALUE_U64 ? popped.data.u64 : 0;
	lsk_core_load(cpu, insn, address);
}

static void value_follow(struct lsk_cpu *cpu, qemu_plugin_meminfo_t info, uint64_t address)
{
	qemu_plugin_mem_value value = qemu_plugin_mem_get_value(info);

	if (value.type == QEMU_PLUGIN_MEM_VALUE_U64) {
		lsk_shadow_store(cpu, address, value.data.u64);
	} else if (value.type == QEMU_PLUGIN_MEM_VALUE_U128) {
		lsk_shadow_store(cpu, address, value.data.u128.low);
		lsk_shadow_store(cpu, address + sizeof(uint64_t), value.data.u128.high);
	}
}

static void on_store(unsigned int index, qemu_plugin_meminfo_t info, uint64_t address, void *insn)
{
	if (!lsk_cpus[index]->block)
		return;
	lsk_core_store(lsk_cpus[index], insn, address);
	if (lsk_options.stack_log)
		value_follow(lsk_cpus[index], info, address);
}

static void on_repeat(unsigned int index, qemu_plugin_meminfo_t info, uint64_t address, void *bytes)
{
	if (!lsk_cpus[index]->block)
		return;
	lsk_core_repeat(lsk_cpus[index], address, GPOINTER_TO_UINT(bytes));
	if (lsk_options.stack_log && qemu_plugin_mem_is_store(info))
		value_follow(lsk_cpus[index], info, address);
}

/*
 * Inside a block, only the translator knows how the flags are to be computed, and setting the PC
 * does not ask it. They would be garbage afterwards, now and then even the interrupt flag.
 */
static void block_leave(unsigned int index, void *translated_code, uint64_t pc)
{
	if (!cpu_restore_state(qemu_get_cpu(index), (uintptr_t)translated_code))
		g_error("a callback did not come from translated code");
	qemu_plugin_set_pc(pc);
}

static void on_site(unsigned int index, void *data)
{
	const struct lsk_site *site = data;
	struct lsk_cpu *cpu = lsk_cpus[index];
	/* Inside a block RIP lags, but it does tell on which page the block is running. */
	uint64_t moved = (lsk_register_read(LSK_RIP) - site->first_block_pc) & PAGE_MASK;
	uint64_t pc = site->first_block_pc + moved + site->offset;
	enum lsk_outcome outcome;

	lsk_core_reach(cpu, site->insn);
	cpu->pc = pc;
	cpu->next_pc = pc + site->length;
	outcome = lsk_intercept_run(cpu, site->intercept);
	if (outcome != LSK_OUTCOME_RUN)
		block_leave(index, __builtin_return_address(0),
			    outcome == LSK_OUTCOME_DONE ? cpu->next_pc : pc);
}

static void on_sequel(unsigned int index, void *unused)
{
	lsk_intercept_finish(lsk_cpus[index]);
}

/* An exception comes twice: first with a stale address, then as an interrupt with the exact one. */
static void on_discontinuity(unsigned int index, enum qemu_plugin_discon_type type, uint64_t from,
			     uint64_t to, void *unused)
{
	struct lsk_cpu *cpu = lsk_cpus[index];

	if (type == QEMU_PLUGIN_DISCON_INTERRUPT) {
		lsk_core_interrupt(cpu, from, to);
		return;
	}
	cpu->faulted = true;
	/* An RDTSC that faults leaves no time in the registers. */
	if (cpu->sequel == LSK_SEQUEL_RDTSC)
		cpu->sequel = LSK_SEQUEL_NONE;
}

static void on_idle(unsigned int index, void *unused)
{
	if (lsk_options.lbr_wipe && instrumented)
		lsk_lbr_wipe(lsk_cpus[index]);
}

/* MOVS both loads and stores; its bytes count once. */
static void repeat_hook(struct qemu_plugin_insn *handle, const uint8_t *bytes, size_t length)
{
	bool writes;
	unsigned int size = lsk_insn_element_size(bytes, length, &writes);

	qemu_plugin_register_vcpu_mem_cb(handle, on_repeat, QEMU_PLUGIN_CB_NO_REGS,
					 writes ? QEMU_PLUGIN_MEM_W : QEMU_PLUGIN_MEM_R,
					 GUINT_TO_POINTER(size));
}

static void insn_hook(struct qemu_plugin_insn *handle, struct lsk_insn *insn, const uint8_t *bytes)
{
	qemu_plugin_register_vcpu_insn_exec_inline_per_vcpu(handle, QEMU_PLUGIN_INLINE_STORE_U64,
							    GATE(started), (uintptr_t)insn);
	if (insn->offset)
		qemu_plugin_register_vcpu_insn_exec_cond_cb(handle, on_step, QEMU_PLUGIN_CB_R_REGS,
							    QEMU_PLUGIN_COND_NE, GATE(steps), 0,
							    insn);
	if (insn->kind == LSK_KIND_REP) {
		repeat_hook(handle, bytes, insn->length);
		return;
	}
	qemu_plugin_register_vcpu_mem_cb(handle,
					 insn->kind == LSK_KIND_RETURN ? on_return : on_load,
					 QEMU_PLUGIN_CB_NO_REGS, QEMU_PLUGIN_MEM_R, insn);
	qemu_plugin_register_vcpu_mem_cb(handle, on_store, QEMU_PLUGIN_CB_NO_REGS,
					 QEMU_PLUGIN_MEM_W, insn);
}

/* Blocks and sites are never freed: QEMU does not say when it drops a translation. */
static void on_translate(struct qemu_plugin_tb *tb, void *unused)
{
	size_t count = qemu_plugin_tb_n_insns(tb);
	struct lsk_site site = { .first_block_pc = qemu_plugin_tb_vaddr(tb) };
	struct lsk_block *block = NULL;

	if (site.first_block_pc < REAL_MODE_END)
		return;
	if (instrumented) {
		block = g_malloc0(sizeof(*block) + (count + 1) * sizeof(*block->insns));
		block->count = count;
		block->page_offset = site.first_block_pc & ~PAGE_MASK;
	}
	qemu_plugin_register_vcpu_tb_exec_cond_cb(tb, on_block, QEMU_PLUGIN_CB_RW_REGS,
						  QEMU_PLUGIN_COND_NE, GATE(blocks), 0, block);

	for (size_t i = 0; i < count; i++) {
		struct qemu_plugin_insn *handle = qemu_plugin_tb_get_insn(tb, i);
		uint8_t bytes[MAX_INSN_LENGTH];

		if (site.intercept == LSK_INTERCEPT_CPUID || site.intercept == LSK_INTERCEPT_RDTSC)
			qemu_plugin_register_vcpu_insn_exec_cb(handle, on_sequel,
							       QEMU_PLUGIN_CB_RW_REGS, NULL);
		site.offset += site.length;
		site.length = qemu_plugin_insn_data(handle, bytes, sizeof(bytes));
		site.intercept = lsk_intercept_classify(bytes, site.length);
		if (block) {
			site.insn = &block->insns[i];
			lsk_insn_decode(&block->insns[i], bytes, site.length);
			insn_hook(handle, &block->insns[i], bytes);
		}
		if (site.intercept)
			qemu_plugin_register_vcpu_insn_exec_cb(handle, on_site,
							       QEMU_PLUGIN_CB_RW_REGS_PC,
							       g_memdup2(&site, sizeof(site)));
	}
}

static void registers_find(void)
{
	GArray *all = qemu_plugin_get_registers();

	for (guint i = 0; i < all->len; i++) {
		qemu_plugin_reg_descriptor *found =
			&g_array_index(all, qemu_plugin_reg_descriptor, i);

		for (int name = 0; name < LSK_REGISTERS; name++)
			if (!strcmp(found->name, register_names[name]))
				registers[name] = found->handle;
	}
	g_array_free(all, true);
}

static void on_cpu_init(unsigned int index, void *unused)
{
	registers_find();

	/* The scoreboard moves when it grows. */
	for (int i = 0; i < qemu_plugin_num_vcpus(); i++)
		lsk_cpus[i]->gates = qemu_plugin_scoreboard_find(scoreboard, i);
	lsk_cpus[index]->gates->blocks = instrumented;
}

static void hooks_register(void)
{
	qemu_plugin_register_vcpu_tb_trans_cb(plugin, on_translate, NULL);
	qemu_plugin_register_vcpu_idle_cb(plugin, on_idle, NULL);
	qemu_plugin_register_vcpu_discon_cb(
		plugin, QEMU_PLUGIN_DISCON_INTERRUPT | QEMU_PLUGIN_DISCON_EXCEPTION,
		on_discontinuity, NULL);
}

static void on_reset(void *unused)
{
	instrumented = true;
	hooks_register();
}

/* Whether the guest is instrumented. If not, it will be once every vCPU has left its block. */
bool lsk_guest_instrument(void)
{
	static atomic_flag asked = ATOMIC_FLAG_INIT;

	if (instrumented)
		return true;
	if (!atomic_flag_test_and_set(&asked))
		qemu_plugin_reset(plugin, on_reset, NULL);
	return false;
}

static const struct lsk_profile *arguments_parse(int argc, char **argv)
{
	static const char prefix[] = "profile=", dir[] = "dir=";
	const struct lsk_profile *profile = NULL;

	for (int i = 0; i < argc; i++) {
		if (g_str_has_prefix(argv[i], prefix))
			profile = lsk_profile_find(argv[i] + strlen(prefix));
		else if (g_str_has_prefix(argv[i], dir))
			lsk_branch_log_dir = g_strdup(argv[i] + strlen(dir));
		else if (!lsk_option_set(argv[i], stderr))
			return NULL;
	}
	if (!profile)
		fputs("model: no such profile\n", stderr);
	return profile;
}

QEMU_PLUGIN_EXPORT int qemu_plugin_install(qemu_plugin_id_t id, const qemu_info_t *info, int argc,
					   char **argv)
{
	const struct lsk_profile *profile = arguments_parse(argc, argv);

	if (!profile || info->system.max_vcpus > LSK_MAX_CPUS)
		return 1;

	plugin = id;
	scoreboard = qemu_plugin_scoreboard_new(GATES_STRIDE);
	lsk_cpu_count = info->system.max_vcpus;
	for (unsigned int i = 0; i < lsk_cpu_count; i++)
		lsk_cpus[i] = lsk_core_new(i, lsk_profile_core(profile, i));
	instrumented = lsk_options.miss_ns;
	qemu_plugin_register_vcpu_init_cb(id, on_cpu_init, NULL);
	hooks_register();
	return 0;
}
