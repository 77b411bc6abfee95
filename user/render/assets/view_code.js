// SPDX-License-Identifier: GPL-2.0
// A function's source and instructions.
/* global element, make, count, percent, view */
/* exported Code, showLocated */
'use strict';

const HOT_SHARE = 0.1;

// @tallies has the samples and the weight of each step, by its number.
function listing(steps, tallies) {
	const whole = Array.from(tallies.values()).reduce((sum, [, weight]) => sum + weight, 0);
	const rows = make('table', 'code');
	const add = (className, share, samples, place, text) => rows.append(make('tr', className,
		make('td', 'n', share), make('td', 'n', samples), make('td', 'n faint', place), make('td', '', text)));
	let before = steps[0][0] - 1;

	for (const [number, address, text, , , place, source] of steps) {
		const [samples, weight] = tallies.get(number) || [0, 0];

		if (number > before + 1)
			add('faint', '', '', '\u22ee', '');
		if (place !== undefined)
			add('source', '', '', place, source);
		add(weight && weight >= whole * HOT_SHARE ? 'hot' : '', samples ? percent(weight, whole) : '',
			samples ? count(samples) : '', address, `    ${text}`);
		before = number;
	}
	return make('div', 'scrolls', rows);
}

function scrollToHot(box) {
	const hot = box.querySelector('.hot');

	if (hot)
		box.scrollTop = hot.offsetTop - box.clientHeight / 2;
}

const heading = (name, share) => make('h3', '', name, ' ', make('span', 'faint', `${share} of the samples`));

// These are from another run than the rest of the page, so nothing filters them.
function showLocated({ event, functions }) {
	const section = element('located');

	section.hidden = false;
	section.append(make('p', 'faint', `Samples of ${event}. An instruction's share is of its function.`));
	for (const { name, percent: share, steps } of functions) {
		const tallies = new Map(steps.map(([number, , , samples, weight]) => [number, [samples, weight]]));

		section.append(heading(name, percent(share, 100)), listing(steps, tallies));
		scrollToHot(section.lastChild);
	}
}

class Code {
	constructor(model) {
		this.model = model;
		this.body = make('div');
		element('code').append(this.body);
	}

	show() {
		const { data, names, own, total, filter } = this.model;
		const index = view.number('function', names.length);
		const found = data.code.find(entry => entry.index === index && entry.event === filter.event);

		element('code').hidden = index === null;
		if (index === null)
			return;
		this.body.replaceChildren(heading(names[index], percent(own.weight[index], total.weight[0])));
		if (!own.samples[index]) {
			this.body.append(make('p', '', 'None of these samples is in its own code.'));
		} else if (!found) {
			this.body.append(make('p', '', 'The page has no room for its code. lowskid annotate shows it.'));
		} else {
			const box = listing(found.steps, this.model.sumSteps(index));

			this.body.append(box, make('p', 'command',
				this.model.command('annotate', '-S', found.word, ...this.model.eventWords())));
			scrollToHot(box);
		}
	}
}
