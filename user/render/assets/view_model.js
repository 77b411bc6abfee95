// SPDX-License-Identifier: GPL-2.0
// The capture as commands/view/page/ has packed it, and its sums under a filter.
/* exported KIND, Model, unpack */
'use strict';

// As enum lsk_flame_kind.
const KIND = { user: 0, kernel: 1, inlined: 2, label: 3 };

// Gives a function that returns the next number.
function unpack(base64) {
	const bytes = atob(base64);
	let at = 0;

	return () => {
		let byte = bytes.charCodeAt(at++);
		let value = byte & 0x7f;

		for (let scale = 0x80; byte & 0x80; scale *= 0x80) {
			byte = bytes.charCodeAt(at++);
			value += (byte & 0x7f) * scale;
		}
		return value;
	};
}

// An array for each of the names, from records that have a number for each.
function unpackColumns(base64, length, names) {
	const next = unpack(base64);
	const arrays = names.map(() => new Uint32Array(length));

	for (let i = 0; i < length; i++) {
		for (let column = 0; column < arrays.length; column++)
			arrays[column][i] = next();
	}
	return Object.assign({}, ...names.map((name, column) => ({ [name]: arrays[column] })));
}

const tallies = length => ({ samples: new Float64Array(length), weight: new Float64Array(length) });

class Model {
	constructor(data) {
		this.data = data;
		this.names = data.functions.names;
		this.functions = unpackColumns(data.functions.details, this.names.length, ['kind', 'dso']);
		this.buckets = unpackColumns(data.buckets.packed, data.buckets.count,
			['node', 'event', 'thread', 'cpu', 'step']);
		this.sliceNs = data.time.columnNs * data.time.columnsPerSlice;
		this.readNodes();
		this.readCells();
		this.markOutermost();
	}

	// A node comes after its parent. Node 0 is the root.
	readNodes() {
		const next = unpack(this.data.nodes.packed);
		const length = this.data.nodes.count + 1;
		const nodes = this.nodes = { length };

		for (const name of ['parent', 'function', 'owner', 'firstChild', 'nextSibling'])
			nodes[name] = new Uint32Array(length);
		for (let i = 1; i < length; i++) {
			const parent = nodes.parent[i] = i - next();
			const index = nodes.function[i] = next();

			// An inlined function's samples are those of the function that has its code.
			nodes.owner[i] = this.functions.kind[index] === KIND.inlined ? nodes.owner[parent] : index;
			nodes.nextSibling[i] = nodes.firstChild[parent];
			nodes.firstChild[parent] = i;
		}
	}

	readCells() {
		const { count, slices, hasPeriods, packed } = this.data.cells;
		const next = unpack(packed);
		const cells = this.cells = {
			starts: new Uint32Array(slices + 1),
			bucket: new Uint32Array(count),
			samples: new Uint32Array(count),
		};

		cells.weight = hasPeriods ? new Float64Array(count) : cells.samples;
		for (let slice = 0, i = 0; slice < slices; slice++) {
			const end = cells.starts[slice + 1] = i + next();

			for (let bucket = 0; i < end; i++) {
				cells.bucket[i] = bucket += next();
				cells.samples[i] = next();
				if (hasPeriods)
					cells.weight[i] = next();
			}
		}
	}

	// A recursive function counts once in a stack: where it is outermost.
	markOutermost() {
		const nodes = this.nodes;
		const open = new Uint32Array(this.names.length);

		nodes.isOutermost = new Uint8Array(nodes.length);
		for (let node = nodes.firstChild[0]; node;) {
			nodes.isOutermost[node] = !open[nodes.function[node]]++;
			if (nodes.firstChild[node]) {
				node = nodes.firstChild[node];
				continue;
			}
			for (; node; node = nodes.parent[node]) {
				open[nodes.function[node]]--;
				if (nodes.nextSibling[node])
					break;
			}
			node = nodes.nextSibling[node];
		}
	}

	sumBuckets({ from, until }) {
		const { starts, bucket, samples, weight } = this.cells;
		const sums = tallies(this.data.buckets.count);

		for (let i = starts[from], end = starts[until]; i < end; i++) {
			sums.samples[bucket[i]] += samples[i];
			sums.weight[bucket[i]] += weight[i];
		}
		return sums;
	}

	// A filter has an event, a range of slices, and the lanes of a thread and a CPU or null.
	select(filter) {
		const { buckets, nodes } = this;
		const sums = this.bucketSums = this.sumBuckets(filter);
		const self = this.self = tallies(nodes.length);

		for (let i = 0; i < sums.samples.length; i++) {
			if (buckets.event[i] !== filter.event ||
				(filter.thread !== null && buckets.thread[i] !== filter.thread) ||
				(filter.cpu !== null && buckets.cpu[i] !== filter.cpu))
				sums.samples[i] = sums.weight[i] = 0;
			self.samples[buckets.node[i]] += sums.samples[i];
			self.weight[buckets.node[i]] += sums.weight[i];
		}
		this.filter = filter;
		this.sumNodes();
	}

	sumNodes() {
		const { nodes, self } = this;
		const total = this.total = { samples: self.samples.slice(), weight: self.weight.slice() };
		const own = this.own = tallies(this.names.length);
		const inclusive = this.inclusive = new Float64Array(this.names.length);

		for (let i = nodes.length - 1; i > 0; i--) {
			total.samples[nodes.parent[i]] += total.samples[i];
			total.weight[nodes.parent[i]] += total.weight[i];
			own.samples[nodes.owner[i]] += self.samples[i];
			own.weight[nodes.owner[i]] += self.weight[i];
			if (nodes.isOutermost[i])
				inclusive[nodes.function[i]] += total.weight[i];
		}
	}

	// By the number of a step: its samples and their weight.
	sumSteps(index) {
		const { buckets, bucketSums, nodes } = this;
		const steps = new Map();

		for (let i = 0; i < bucketSums.samples.length; i++) {
			if (!bucketSums.samples[i] || nodes.owner[buckets.node[i]] !== index)
				continue;
			const [samples, weight] = steps.get(buckets.step[i]) || [0, 0];

			steps.set(buckets.step[i], [samples + bucketSums.samples[i], weight + bucketSums.weight[i]]);
		}
		return steps;
	}

	// An event's samples in each slice: of all, of each thread and of each CPU.
	sumSlices(event) {
		const { buckets, cells, data } = this;
		const rows = lanes => Array.from({ length: lanes.length + 1 }, () => new Uint32Array(data.cells.slices));
		const sums = { all: rows([])[0], thread: rows(data.threads), cpu: rows(data.cpus) };

		for (let slice = 0; slice < data.cells.slices; slice++) {
			for (let i = cells.starts[slice]; i < cells.starts[slice + 1]; i++) {
				const bucket = cells.bucket[i];

				if (buckets.event[bucket] !== event)
					continue;
				sums.all[slice] += cells.samples[i];
				sums.thread[buckets.thread[bucket]][slice] += cells.samples[i];
				sums.cpu[buckets.cpu[bucket]][slice] += cells.samples[i];
			}
		}
		return sums;
	}

	// As --time takes it.
	seconds(ns) {
		const sum = this.data.time.startNs + ns;
		const whole = Math.floor(sum / 1e9);

		return `${this.data.time.startSeconds + whole}.${String(sum - whole * 1e9).padStart(9, '0')}`;
	}

	timeOption() {
		const { from, until } = this.filter;
		const [first, last] = this.data.time.limits;
		const ends = [
			from ? Math.max(from * this.sliceNs, first || 0) : first,
			until < this.data.cells.slices ? Math.min(until * this.sliceNs - 1, last || Infinity) : last,
		];

		if (!from && until === this.data.cells.slices)
			return null;
		return ends.map(ns => ns === null ? '' : this.seconds(ns)).join();
	}

	// The command that gives a part of the page as text.
	command(...words) {
		const { data, filter } = this;
		const options = data.options;
		const chosen = new Map([
			['--tid', filter.thread === null ? null : data.threads[filter.thread].id],
			['--cpu', filter.cpu === null ? null : data.cpus[filter.cpu].id],
			['--time', this.timeOption()],
		].filter(([, value]) => value !== null));
		const kept = options.filter((word, i) => !chosen.has(options[i - i % 2]));

		return ['lowskid'].concat(words, kept, ...chosen).join(' ');
	}

	eventWords() {
		return this.data.events.length > 1 ? ['-e', this.data.events[this.filter.event].word] : [];
	}
}
