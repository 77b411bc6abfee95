// SPDX-License-Identifier: GPL-2.0
// A lane for each thread and CPU. Dragging over them chooses a time.
/* global element, make, link, legend, colour, duration, view, unpack */
/* exported Timeline, axisMarks */
'use strict';

// As enum lsk_lane_state.
const STATES = [['running', 'running'], ['interrupted', 'in interrupts'],
	['runnable', 'waiting for a CPU'], ['blocked', 'blocked']];
const LANE_HEIGHT = 20;
const LEAST_DRAG = 3;

// Round times from @from up to @until, each with its text.
function axisMarks(from, until) {
	const decade = 10 ** Math.floor(Math.log10((until - from) / 8));
	const step = decade * [1, 2, 5, 10].find(factor => (until - from) / decade / factor <= 8);
	const digits = Math.max(0, 9 - Math.floor(Math.log10(step)));
	const marks = [];

	for (let ns = Math.ceil(from / step) * step; ns < until - step / 2; ns += step)
		marks.push([ns, `${(ns / 1e9).toFixed(digits)} s`]);
	return marks;
}

class Timeline {
	constructor(model) {
		const { threads, cpus, time } = model.data;
		const lanesOf = (kind, list) => list.map((lane, index) => Object.assign({ kind, index }, lane));

		this.model = model;
		this.ns = time.columns * time.columnNs;
		this.lanes = [{ kind: 'all' }, ...lanesOf('thread', threads),
			...lanesOf('cpu', cpus).sort((a, b) => a.id - b.id)];
		this.shades = [make('div'), make('div')];
		this.area = make('div', 'area', ...this.shades);
		element('timeline').append(
			make('div', 'scrolls', make('div', 'lanes', this.makeAxis(),
				...this.lanes.map(lane => this.makeLane(lane)), this.area)),
			legend([['samples', 'samples'], ...(time.hasStates ? STATES : [])]
				.map(([name, text]) => [text, `var(--${name})`])));
		element('timeline').hidden = !time.known;
		this.listen();
	}

	makeAxis() {
		return make('div', 'axis', ...axisMarks(0, this.ns).map(([ns, text]) => {
			const mark = make('span', '', text);

			mark.style.left = `${100 * ns / this.ns}%`;
			return mark;
		}));
	}

	makeLane(lane) {
		const { kind, id, index } = lane;
		const name = kind === 'cpu' ? `CPU ${id}` : `${lane.name} ${id}`;

		lane.canvas = make('canvas');
		if (kind === 'all')
			return make('div', 'lane', make('span', 'faint', 'All samples'), lane.canvas);
		lane.button = link(name, `${kind}${id}`,
			() => view.set({ [kind]: this.model.filter[kind] === index ? null : id }));
		lane.button.title = [name, ...lane.totals.map((ns, state) =>
			ns && `${STATES[state][1]} ${duration(ns)}`)].filter(Boolean).join(', ');
		return make('div', 'lane', lane.button, lane.canvas);
	}

	listen() {
		const slices = this.model.data.cells.slices;
		let start = null;
		const range = event => {
			const box = this.area.getBoundingClientRect();
			const [left, right] = [start, event.clientX].sort((a, b) => a - b)
				.map(x => (x - box.left) / box.width * this.ns / this.model.sliceNs);
			const from = Math.min(Math.max(Math.floor(left), 0), slices - 1);

			return { from, until: Math.min(Math.max(Math.ceil(right), from + 1), slices) };
		};

		this.area.addEventListener('pointerdown', event => {
			start = event.clientX;
			this.area.setPointerCapture(event.pointerId);
		});
		this.area.addEventListener('pointermove', event => start !== null && this.shade(range(event)));
		this.area.addEventListener('pointercancel', () => {
			start = null;
			this.shade(this.model.filter);
		});
		this.area.addEventListener('pointerup', event => {
			if (start === null)
				return;
			view.set(Math.abs(event.clientX - start) < LEAST_DRAG ? { from: null, until: null } : range(event));
			start = null;
			this.shade(this.model.filter);
		});
	}

	shade({ from, until }) {
		const place = slice => Math.min(100, 100 * slice * this.model.sliceNs / this.ns);

		this.shades[0].style.inset = `0 ${100 - place(from)}% 0 0`;
		this.shades[1].style.inset = `0 0 0 ${place(until)}%`;
	}

	drawStates(context, lane, colours) {
		const { columns, columnParts } = this.model.data.time;
		const used = new Float64Array(columns);
		const next = unpack(lane.parts);

		for (const [name] of STATES) {
			context.fillStyle = colours[name];
			context.beginPath();
			for (let column = 0; column < columns; column++) {
				const height = next() * LANE_HEIGHT / columnParts;

				used[column] += height;
				if (height)
					context.rect(column, LANE_HEIGHT - used[column], 1, height);
			}
			context.fill();
		}
	}

	drawSamples(context, counts, most, colours) {
		const width = this.model.data.time.columnsPerSlice;

		context.fillStyle = colours.samples;
		context.beginPath();
		counts.forEach((samples, slice) => {
			const height = Math.ceil(LANE_HEIGHT * samples / most);

			if (height)
				context.rect(slice * width, LANE_HEIGHT - height, width, height);
		});
		context.fill();
	}

	draw() {
		const { data, filter } = this.model;
		const sums = this.model.sumSlices(filter.event);
		const peak = rows => Math.max(1, ...rows.map(row => Math.max(...row)));
		const most = { all: peak([sums.all]), thread: peak(sums.thread), cpu: peak(sums.cpu) };
		const colours = { samples: colour('samples') };

		for (const [name] of STATES)
			colours[name] = colour(name);
		for (const lane of this.lanes) {
			const context = lane.canvas.getContext('2d');

			lane.canvas.width = data.time.columns;
			lane.canvas.height = LANE_HEIGHT;
			if (lane.kind === 'all')
				this.drawSamples(context, sums.all, most.all, colours);
			else if (lane.totals.some(Boolean))
				this.drawStates(context, lane, colours);
			else
				this.drawSamples(context, sums[lane.kind][lane.index], most[lane.kind], colours);
		}
	}

	show() {
		const filter = this.model.filter;
		const drawn = `${filter.event} ${colour('page')}`;

		if (this.drawn !== drawn)
			this.draw();
		this.drawn = drawn;
		this.shade(filter);
		for (const lane of this.lanes.slice(1))
			lane.button.setAttribute('aria-pressed', filter[lane.kind] === lane.index);
	}
}
