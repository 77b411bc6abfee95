// SPDX-License-Identifier: GPL-2.0
// Latency against time, and one message's timeline.
/* global element, make, link, table, legend, colour, surface, count, duration, view, axisMarks */
/* exported Messages */
'use strict';

// Okabe and Ito's colours, which most people with colour blindness can tell apart.
const CAUSE_COLOURS = ['#d55e00', '#0072b2', '#009e73', '#cc79a7', '#e69f00', '#56b4e9'];
const OTHER_COLOUR = '#8a6d3b';
const TYPICAL_COLOUR = '#98a2b3';
// Its left edge is that of the timeline's lanes.
const PLOT = { height: 240, left: 190, bottom: 20, margin: 15, reach: 12 };
const SLOWEST_ROWS = 5;

const bullets = (className, notes) => make('ul', className, ...notes.map(note => make('li', '', note)));

class Messages {
	constructor(model) {
		const data = this.data = model.data.messages;
		const percentiles = data.percentiles.map(([name, ns]) => `${name} ${duration(ns)}`).join(', ');

		this.model = model;
		data.list.forEach((message, index) => Object.assign(message, { index }));
		this.canvas = make('canvas', 'plot');
		this.canvas.setAttribute('aria-label', 'Latency against time');
		this.detail = make('p', 'detail');
		this.slowest = make('div');
		this.opened = make('div');
		this.opened.id = 'message';
		element('messages').hidden = false;
		element('messages').append(
			make('p', 'percentiles', `All ${count(data.count)} messages: ${percentiles}`),
			this.canvas, legend(this.colourCauses()), this.detail, this.slowest, this.opened,
			make('h3', '', 'Of the whole capture'), bullets('', data.verdict), bullets('faint', data.limits));
		this.canvas.addEventListener('mousemove', event => this.describe(this.nearest(event)));
		this.canvas.addEventListener('click', event => this.open(this.nearest(event)));
	}

	// The causes with most time get a colour each. Returns the legend.
	colourCauses() {
		const times = new Map();

		for (const { cause, ns } of this.data.list.filter(message => 'cause' in message))
			times.set(cause, (times.get(cause) || 0) + ns);
		const ranked = Array.from(times.keys()).sort((a, b) => times.get(b) - times.get(a));

		this.colours = new Map(ranked.map((cause, i) => [cause, CAUSE_COLOURS[i] || OTHER_COLOUR]));
		return [
			...ranked.slice(0, CAUSE_COLOURS.length).map(cause => [this.data.texts[cause], this.fill(cause)]),
			...(ranked.length > CAUSE_COLOURS.length ? [['other causes', OTHER_COLOUR]] : []),
			['typical', TYPICAL_COLOUR],
		];
	}

	fill(cause) {
		return this.colours.get(cause) || TYPICAL_COLOUR;
	}

	causeName(message) {
		return 'cause' in message ? this.data.texts[message.cause] : 'typical';
	}

	choose() {
		const { data, filter, sliceNs } = this.model;
		const isWhole = !filter.from && filter.until === data.cells.slices;
		const passes = (message, place, lane) => !lane || message.steps.some(step => step[place] === lane.id);

		this.from = filter.from * sliceNs;
		this.until = filter.until * sliceNs;
		this.shown = this.data.list.filter(message =>
			(isWhole || (message.at >= this.from && message.at < this.until)) &&
			passes(message, 3, data.threads[filter.thread]) && passes(message, 4, data.cpus[filter.cpu]));
	}

	draw(opened) {
		const context = surface(this.canvas, PLOT.height);
		const width = this.canvas.clientWidth - PLOT.left - PLOT.margin;
		const floor = PLOT.height - PLOT.bottom;
		const powers = this.data.list.map(message => Math.log10(Math.max(message.ns, 1)));
		const low = Math.floor(Math.min(...powers));
		const high = Math.floor(Math.max(...powers)) + 1;
		const x = ns => PLOT.left + width * Math.max(ns - this.from, 0) / (this.until - this.from);
		const y = power => floor - (floor - PLOT.margin) * (power - low) / (high - low);
		const [line, faint, ink] = ['line', 'faint', 'ink'].map(colour);

		for (let power = low; power <= high; power++) {
			context.fillStyle = line;
			context.fillRect(PLOT.left, Math.round(y(power)), width, 1);
			context.fillStyle = faint;
			context.fillText(duration(10 ** power).replace(/\.0+/, ''), PLOT.left - 50, y(power));
		}
		for (const [ns, text] of axisMarks(this.from, this.until)) {
			context.fillRect(x(ns), floor, 1, PLOT.bottom);
			context.fillText(text, x(ns) + 4, floor + PLOT.bottom / 2 + 2);
		}
		// The slowest come first in the list, and are drawn last.
		for (const message of this.shown.slice().reverse()) {
			Object.assign(message, { x: x(message.at), y: y(powers[message.index]) });
			context.fillStyle = this.fill(message.cause);
			context.beginPath();
			context.arc(message.x, message.y, 'cause' in message ? 3 : 1.5, 0, 2 * Math.PI);
			context.fill();
		}
		context.strokeStyle = ink;
		if (this.shown.includes(opened))
			context.strokeRect(opened.x - 6, opened.y - 6, 12, 12);
	}

	nearest({ offsetX, offsetY }) {
		const distance = message => Math.hypot(message.x - offsetX, message.y - offsetY);

		return this.shown.filter(message => distance(message) < PLOT.reach)
			.sort((a, b) => distance(a) - distance(b))[0];
	}

	describe(message) {
		this.detail.textContent = message ?
			`Message ${message.id}: ${duration(message.ns)}, ${this.causeName(message)}` :
			'Click a message for its timeline.';
	}

	open(message) {
		if (message)
			view.set({ message: message.index });
	}

	// Time between events has no one place, so it is drawn faintly from its stage's start.
	bar(message, [stage, at, ns, times, cause]) {
		const mark = make('i', at === null || times > 1 ? 'unplaced' : '');
		const step = message.steps.find(([name]) => name === stage);
		const start = at === null && step ? step[1] : at || 0;

		mark.style.marginLeft = `${100 * Math.min(start, message.ns - ns) / message.ns}%`;
		mark.style.width = `${100 * ns / message.ns}%`;
		mark.style.background = this.fill(cause);
		return mark;
	}

	timeline(message) {
		const texts = this.data.texts;
		const parts = table('rows parts',
			[['step', 'Stage'], ['n', 'At'], ['n', 'Time'], ['span', ''], ['', 'What'], ['faint', 'Where']],
			message.parts.map(part => {
				const [stage, at, ns, times, cause, place] = part;

				return [texts[stage], at === null ? '' : duration(at), duration(ns), this.bar(message, part),
					texts[cause] + (times > 1 ? `, ${count(times)} times` : ''), texts[place]];
			}));
		const samples = table('rows', [['n', 'Samples'], ['', 'Event'], ['', 'Stage'], ['', 'Place']],
			message.samples.map(([number, ...names]) => [count(number), ...names.map(name => texts[name])]));

		return [make('h3', '', `Message ${message.id}: ${duration(message.ns)}`),
			bullets('', message.notes || []), parts, message.samples.length ? samples : '',
			make('p', 'command', `${this.data.command} --message ${message.id}`)];
	}

	show() {
		const opened = this.data.list[view.number('message', this.data.list.length)];

		this.choose();
		this.draw(opened);
		this.describe();
		this.slowest.replaceChildren(table('rows', [['n', 'Slowest'], ['n', 'Id'], ['', 'Top cause']],
			this.shown.filter(message => 'cause' in message).slice(0, SLOWEST_ROWS).map(message => [
				duration(message.ns),
				link(message.id, `message${message.index}`, () => this.open(message)),
				this.causeName(message),
			])));
		this.opened.replaceChildren(...(opened ? this.timeline(opened) : []));
	}
}
