// SPDX-License-Identifier: GPL-2.0
// The flame graph. Only the frames that are wide enough to see are ever worked out.
/* global element, make, colour, surface, count, percent, view, KIND */
/* exported Flame */
'use strict';

const FRAME_HEIGHT = 18;
const LEAST_WIDTH = 0.5;
const MOST_DEPTH = 300;
// By a function's kind.
const HUES = [24, 262, 172, 215];
const MATCH_HUE = 310;

class Flame {
	constructor(model) {
		this.model = model;
		this.canvas = make('canvas', 'plot');
		this.canvas.tabIndex = 0;
		this.canvas.setAttribute('aria-label', 'Flame graph');
		this.detail = make('p', 'detail');
		this.detail.setAttribute('aria-live', 'polite');
		this.note = make('p', 'faint');
		this.command = make('p', 'command');
		element('flame').append(make('div', 'scrolls', this.canvas), this.detail, this.note, this.command);
		this.groupOf = new Int32Array(model.names.length).fill(-1);
		this.listen();
	}

	listen() {
		this.canvas.addEventListener('mousemove', event => this.describe(this.frameAt(event)));
		this.canvas.addEventListener('click', event => this.zoom(this.frameAt(event)));
		this.canvas.addEventListener('keydown', event => this.takeKey(event));
		element('inverted').addEventListener('change',
			event => view.set({ inverted: event.target.checked ? 1 : null, zoom: null }));
	}

	callees(frame, isWanted) {
		const { nodes, total } = this.model;
		const children = [];

		for (let node = nodes.firstChild[frame.node]; node; node = nodes.nextSibling[node]) {
			const [index, weight] = [nodes.function[node], total.weight[node]];

			if (isWanted(index, weight))
				children.push({ index, weight, samples: total.samples[node], node });
		}
		return children;
	}

	// An inverted frame has a list of stacks, linked through @next. @at is where each has got to.
	callers(frame, isWanted) {
		const { nodes, self } = this.model;
		const { at, next, groupOf } = this;
		const groups = [];

		for (let stack = frame.first, after; stack; stack = after) {
			after = next[stack];
			if (!at[stack])
				continue;
			const index = nodes.function[at[stack]];

			if (groupOf[index] < 0)
				groupOf[index] = groups.push({ index, weight: 0, samples: 0, first: 0 }) - 1;
			const group = groups[groupOf[index]];

			group.weight += self.weight[stack];
			group.samples += self.samples[stack];
			next[stack] = group.first;
			group.first = stack;
			at[stack] = nodes.parent[at[stack]];
		}
		for (const group of groups)
			groupOf[group.index] = -1;
		return groups.filter(group => isWanted(group.index, group.weight));
	}

	makeRoot() {
		const { nodes, self, total } = this.model;
		const root = { index: -1, weight: total.weight[0], samples: total.samples[0], node: 0, first: 0 };

		this.at = new Uint32Array(nodes.length);
		this.next = new Uint32Array(nodes.length);
		for (let node = 1; this.isInverted && node < nodes.length; node++) {
			if (!self.samples[node])
				continue;
			this.at[node] = node;
			this.next[node] = root.first;
			root.first = node;
		}
		return root;
	}

	// The frames of the zoom take the whole width, and what is under the last of them divides it.
	layOut(path, width) {
		const childrenOf = (this.isInverted ? this.callers : this.callees).bind(this);
		const names = this.model.names;
		const frames = [Object.assign(this.makeRoot(), { depth: 0, x: 0, width })];

		for (const wanted of path) {
			const parent = frames[frames.length - 1];
			const [child] = childrenOf(parent, (index, weight) => index === wanted && weight);

			if (!child)
				break;
			parent.children = [Object.assign(child, { parent, depth: frames.length, x: 0, width })];
			frames.push(child);
		}
		this.zoomed = frames[frames.length - 1];
		// The filter has left nothing of the rest, and looking for it has used up an inverted frame.
		if (this.zoomed.depth < path.length)
			return this.layOut(path.slice(0, this.zoomed.depth), width);

		const scale = width / this.zoomed.weight;

		for (let i = frames.length - 1; i < frames.length; i++) {
			const parent = frames[i];
			let x = parent.x;

			if (parent.depth - this.zoomed.depth === MOST_DEPTH)
				break;
			parent.children = childrenOf(parent, (index, weight) => weight * scale >= LEAST_WIDTH)
				.sort((a, b) => names[a.index] < names[b.index] ? -1 : 1);
			for (const child of parent.children) {
				frames.push(Object.assign(child, { parent, depth: parent.depth + 1, x, width: child.weight * scale }));
				x += child.width;
			}
		}
		return frames;
	}

	name(frame) {
		const { names, functions, data } = this.model;

		if (frame.index < 0)
			return 'all';
		return names[frame.index] === '[unknown]' ?
			`[unknown] in ${data.functions.dsos[functions.dso[frame.index]]}` : names[frame.index];
	}

	fill(frame, light) {
		const kind = frame.index < 0 ? KIND.label : this.model.functions.kind[frame.index];
		const name = this.name(frame);

		if (this.search && name.toLowerCase().includes(this.search))
			return `hsl(${MATCH_HUE}, 85%, ${light})`;
		// The same name has the same shade wherever it is.
		const shade = (name.length * 7 + name.charCodeAt(name.length >> 1) * 13) % 24;

		return `hsl(${HUES[kind] + shade}, ${kind === KIND.label || this.search ? 14 : 72}%, ${light})`;
	}

	draw() {
		const depth = this.frames[this.frames.length - 1].depth + 1;
		const context = surface(this.canvas, Math.min(depth, 2 * MOST_DEPTH) * FRAME_HEIGHT);
		const [light, ink, card] = ['frame-light', 'ink', 'card'].map(colour);

		for (const frame of this.frames) {
			const y = frame.depth * FRAME_HEIGHT;

			context.fillStyle = this.fill(frame, light);
			context.fillRect(frame.x, y, frame.width, FRAME_HEIGHT - 1);
			if (frame.width < 4)
				continue;
			// Frames come from left to right, so each covers the text that ran into it.
			context.fillStyle = ink;
			if (frame.width > 24)
				context.fillText(this.name(frame).slice(0, frame.width / 4), frame.x + 4, y + FRAME_HEIGHT / 2);
			context.fillStyle = card;
			context.fillRect(frame.x + frame.width - 1, y, frame.width + 50, FRAME_HEIGHT - 1);
		}
		context.strokeStyle = ink;
		if (this.cursor)
			context.strokeRect(this.cursor.x + 0.5, this.cursor.depth * FRAME_HEIGHT + 0.5,
				this.cursor.width - 1, FRAME_HEIGHT - 2);
	}

	frameAt({ offsetX, offsetY }) {
		return this.frames.find(frame => frame.depth === Math.floor(offsetY / FRAME_HEIGHT) &&
			frame.x <= offsetX && offsetX < frame.x + frame.width);
	}

	describe(wanted) {
		const frame = wanted || this.zoomed;
		const isInlined = this.model.functions.kind[frame.index] === KIND.inlined;

		this.detail.textContent = `${this.name(frame)}${isInlined ? ' (inlined)' : ''}: ` +
			`${count(frame.samples)} samples, ${percent(frame.weight, this.frames[0].weight)}`;
	}

	// It also chooses the function that has the frame's code.
	zoom(frame) {
		const kinds = this.model.functions.kind;
		const path = [];

		if (!frame)
			return;
		for (let at = frame; at.parent; at = at.parent)
			path.push(at.index);
		const owner = (this.isInverted ? path.slice(0, 1) : path).find(index => kinds[index] < KIND.inlined);

		view.set({ zoom: path.reverse().join('.'), function: owner === undefined ? null : owner });
	}

	takeKey(event) {
		const frame = this.cursor || this.zoomed;
		const row = this.frames.filter(other => other.depth === frame.depth);
		const moves = {
			ArrowUp: frame.parent,
			ArrowDown: (frame.children || []).slice().sort((a, b) => b.weight - a.weight)[0],
			ArrowLeft: row[row.indexOf(frame) - 1],
			ArrowRight: row[row.indexOf(frame) + 1],
		};

		if (event.altKey)
			return;
		if (event.key === 'Enter' || event.key === 'Escape')
			this.zoom(event.key === 'Enter' ? frame : this.frames[0]);
		if (!(event.key in moves))
			return;
		event.preventDefault();
		this.cursor = moves[event.key] || frame;
		this.canvas.parentNode.scrollTop = this.cursor.depth * FRAME_HEIGHT - this.canvas.parentNode.clientHeight / 2;
		this.describe(this.cursor);
		this.draw();
	}

	show() {
		const path = view.text('zoom').split('.').filter(Boolean).map(Number);

		this.isInverted = element('inverted').checked = Boolean(view.text('inverted'));
		this.search = view.text('search').toLowerCase();
		this.cursor = null;
		this.frames = this.layOut(path, this.canvas.clientWidth);
		this.draw();
		this.describe();
		this.note.textContent = this.frames[this.frames.length - 1].depth - this.zoomed.depth === MOST_DEPTH ?
			`Only ${MOST_DEPTH} levels are drawn; zoom in for the deeper ones.` : '';
		this.command.textContent = this.model.command('flame', ...this.model.eventWords());
	}
}
