// SPDX-License-Identifier: GPL-2.0
// Reads the filter from the URL's fragment, and has each part show itself.
/* global element, make, count, view, Model, Timeline, Flame, Functions, Code, Messages, showLocated */
'use strict';

function readFilter({ data }) {
	const slices = data.cells.slices;
	const from = view.number('from', slices) || 0;
	const event = view.number('event', data.events.length);
	const lane = (name, lanes) => {
		const index = lanes.findIndex(({ id }) => String(id) === view.text(name));

		return index < 0 ? null : index;
	};

	return {
		from,
		until: Math.max(view.number('until', slices) || slices, from + 1),
		event: event === null ? Math.max(data.events.findIndex(({ samples }) => samples), 0) : event,
		thread: lane('thread', data.threads),
		cpu: lane('cpu', data.cpus),
	};
}

function showFilter({ data, filter, total, sliceNs }) {
	const thread = data.threads[filter.thread];
	const cpu = data.cpus[filter.cpu];

	element('event').value = filter.event;
	element('from').value = filter.from * sliceNs / 1e9;
	element('until').value = filter.until * sliceNs / 1e9;
	if (element('search').value !== view.text('search'))
		element('search').value = view.text('search');
	element('chosen').textContent = [`${count(total.samples[0])} samples`,
		thread && `${thread.name} ${thread.id}`, cpu && `CPU ${cpu.id}`].filter(Boolean).join(', ');
}

function listenToFilter({ data, sliceNs }) {
	const options = data.events.map(({ name, samples }, index) => samples && new Option(name, index));

	element('event').replaceChildren(...options.filter(Boolean));
	element('event').hidden = !options.some(Boolean);
	element('event').addEventListener('change', event => view.set({ event: event.target.value }));
	for (const name of ['from', 'until']) {
		element(name).parentNode.hidden = !data.time.known;
		element(name).addEventListener('change',
			event => view.set({ [name]: Math.round(event.target.value * 1e9 / sliceNs) }));
	}
	element('search').addEventListener('input',
		event => view.set({ search: event.target.value }, Boolean(view.text('search'))));
	element('reset').addEventListener('click',
		() => view.set({ from: null, until: null, thread: null, cpu: null, search: null, zoom: null }));
	addEventListener('keydown', event => {
		if (event.key !== '/' || event.target === element('search'))
			return;
		event.preventDefault();
		element('search').focus();
	});
}

function showAbout({ about, thinned }) {
	element('about').append(make('pre', '', about.join('\n')));
	if (thinned.length)
		element('timeline').before(make('p', 'thinned faint', make('b', '', 'Thinned to fit. '), thinned.join(' ')));
}

function showCapture(data) {
	const model = new Model(data);
	const hasSamples = data.buckets.count > 0;

	element('capture').hidden = false;
	element('flame').hidden = element('functions').hidden = !hasSamples;
	const parts = [Timeline, data.messages && Messages, hasSamples && Flame, hasSamples && Functions, Code]
		.filter(Boolean).map(Part => new Part(model));
	const show = () => {
		const filter = readFilter(model);
		const focused = document.activeElement.dataset.key;

		if (JSON.stringify(filter) !== JSON.stringify(model.filter))
			model.select(filter);
		showFilter(model);
		parts.forEach(part => part.show());
		// A table has been made anew, and the keyboard's place in it would be lost.
		const successor = focused && document.querySelector(`[data-key="${focused}"]`);

		if (successor)
			successor.focus({ preventScroll: true });
	};

	showAbout(data);
	listenToFilter(model);
	addEventListener('hashchange', show);
	addEventListener('resize', show);
	matchMedia('(prefers-color-scheme: dark)').addEventListener('change', show);
	show();
}

function start({ capture, located }) {
	if (located)
		showLocated(located);
	if (capture)
		showCapture(capture);
}

start(JSON.parse(element('data').textContent));
