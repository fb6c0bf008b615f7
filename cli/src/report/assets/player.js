// One entry: its evidence, and its case step by step.

import { button, html, markCurrent, reveal, scroller, section } from './dom.js';
import { Diagrams } from './diagram.js';

/** @type {(ms: number) => string} */
function clock(ms) {
  const seconds = Math.floor(ms / 1000);
  const parts = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60];
  return parts.map((part) => String(part).padStart(2, '0')).join(':');
}

/** @type {(command: string) => HTMLElement} */
function commandLine(command) {
  const code = html('code', {}, [command]);
  const copy = button({}, ['Copy'], () => {
    getSelection()?.selectAllChildren(code);
    navigator.clipboard?.writeText(command).then(() => copy.replaceChildren('Copied'), () => {});
  });
  return html('p', { class: 'command' }, [code, copy]);
}

/** @type {(frame: Frame | undefined, hasModels: boolean) => Content[]} */
function stateOf(frame, hasModels) {
  if (!frame) return [html('p', { class: 'quiet' }, ['Nothing was recorded after this step.'])];
  const tokens = frame.tokens.map((token) =>
    html('li', { style: `margin-left: ${Math.min(token.depth, 12)}em` }, [
      token.depth === 0 && `instance ${token.instance} of `,
      html('strong', {}, [token.spot.element]),
      html('span', { class: token.has_incident ? 'bad' : 'quiet' }, [` ${token.waits.join('; ')}`]),
      ...token.variables.map(([name, value]) => html('code', { class: 'variable' }, [`${name} = ${value}`])),
    ]),
  );
  const completed = frame.completed.map((spot) => spot.element).join(', ');
  return [
    html('p', { class: 'quiet' }, [`Clock ${clock(frame.elapsed_ms)}. `, !frame.is_idle && 'Not yet idle. ', completed && `Completed: ${completed}.`]),
    tokens.length > 0 ? html('ul', {}, tokens) : hasModels && html('p', {}, ['No instance is live.']),
  ];
}

/** An entry's page, at one step of its case. */
export class Player {
  /** @param {Entry} entry */
  constructor(entry) {
    this.entry = entry;
    this.frames = entry.playback?.frames ?? [];
    this.first = this.frames[0]?.step ?? 1;
    this.diagrams = new Diagrams(entry.files);
    this.state = scroller('State after the step', 'state', []);
    this.counter = html('span', { class: 'counter', 'aria-live': 'polite' });
    const divergent = entry.place && entry.playback?.logs[entry.place.partition]?.find((batch) => this.hasDiverged(entry.place?.partition ?? 0, batch));
    this.failingStep = divergent?.step ?? entry.failing_step;
    this.step = this.failingStep ?? entry.steps.length;
    const words = entry.playback ? ['deploy the models', ...entry.steps].slice(this.first) : [];
    this.stepButtons = words.map((text, index) => this.stepButton(this.first + index, text));
    this.stepList = scroller('Steps', 'steps', this.stepButtons);
    /** @type {{ box: HTMLElement, batches: [Batch, HTMLElement][] }[]} */
    this.logs = (entry.playback?.logs ?? []).map((log, partition) => this.log(log, partition));
    this.element = html('article', {}, this.content());
  }

  /** @type {(partition: number, batch: Batch) => boolean} */
  hasDiverged(partition, batch) {
    return this.entry.place?.partition === partition && batch.position >= this.entry.place.position;
  }

  /** @type {(step: number, text: string) => HTMLElement} */
  stepButton(step, text) {
    const remark = this.frames.find((frame) => frame.step === step)?.remark;
    const content = [
      html('span', { class: 'quiet' }, [`${step}. `]),
      text,
      remark && html('em', { class: 'quiet' }, [` (${remark})`]),
      step === this.failingStep && html('strong', { class: 'bad' }, [' ← shows here']),
    ];
    return button({ tabindex: -1 }, content, () => this.go(step));
  }

  /** @type {(log: Batch[], partition: number) => { box: HTMLElement, batches: [Batch, HTMLElement][] }} */
  log(log, partition) {
    const divergent = log.find((batch) => this.hasDiverged(partition, batch));
    // The evidence names the record that last wrote each row that differs.
    const evidence = this.entry.sections[0]?.[1] ?? [];
    const writers = evidence.map((line) => /^last written by .* position (\d+)$/.exec(line)?.[1]);
    const batches = log.map((batch) => {
      const records = batch.records.map((record) => {
        const [, head, rest] = /^(.*?)(, key .*)?$/s.exec(record) ?? [];
        const isWriter = batch === divergent && writers.includes(record.split(' ')[0]);
        return html(isWriter ? 'mark' : 'div', {}, [head, rest && html('span', { class: 'quiet' }, [rest])]);
      });
      const title = batch === divergent && html('strong', { class: 'bad' }, ['The states diverge in this batch']);
      const element = html('div', { class: batch === divergent ? 'batch parting' : 'batch' }, [title, ...records]);
      return /** @type {[Batch, HTMLElement]} */ ([batch, element]);
    });
    return { box: scroller(`Log of partition ${partition + 1}`, 'log', batches.map(([, element]) => element)), batches };
  }

  /** @returns {HTMLElement} */
  toolbar() {
    const { diagrams, entry } = this;
    const hasSteps = this.stepButtons.length > 0;
    /** @type {(kind: string, text: string) => HTMLElement} */
    const key = (kind, text) => html('span', { class: `key ${kind}` }, [text]);
    return html('div', { class: 'toolbar' }, [
      hasSteps && button({ 'aria-label': 'Previous step' }, ['←'], () => this.go(this.step - 1)),
      hasSteps && button({ 'aria-label': 'Next step' }, ['→'], () => this.go(this.step + 1)),
      hasSteps && this.counter,
      html('span', { class: 'legend' }, [
        hasSteps && key('live', 'live'),
        hasSteps && key('done', 'completed'),
        entry.files.some((file) => file.findings.length > 0) && key('finding', 'finding'),
        entry.files.some((file) => file.unreached.length > 0) && key('unreached', 'not reached'),
      ]),
      button({ 'aria-label': 'Zoom out' }, ['−'], () => diagrams.zoomTo(diagrams.scale / 1.25)),
      button({ 'aria-label': 'Zoom in' }, ['+'], () => diagrams.zoomTo(diagrams.scale * 1.25)),
      button({}, ['Fit'], () => diagrams.zoomTo(diagrams.fittingScale())),
    ]);
  }

  /** @returns {Content[]} */
  content() {
    const { entry } = this;
    const blocks = entry.sections.map(([title, lines]) =>
      lines.length > 0 && section(title, [scroller(title, 'evidence', [html('pre', {}, [lines.join('\n')])])]),
    );
    const remarks = [...entry.remarks, entry.playback?.is_abridged ? 'The recording is cut short.' : ''];
    const logTitle = (/** @type {number} */ index) => (this.logs.length > 1 ? `log of partition ${index + 1}` : 'log');
    return [
      html('h2', {}, [entry.tag && html('span', { class: 'tag', 'data-tag': entry.tag }, [entry.tag]), entry.headline]),
      html('p', { class: 'quiet' }, [html('code', {}, [entry.subtitle]), html('br'), remarks.join(' ')]),
      entry.command && commandLine(entry.command),
      entry.files.length > 0 && html('section', {}, [this.toolbar(), this.diagrams.box]),
      html('div', { class: 'columns' }, [
        this.stepButtons.length > 0 && html('div', {}, [section('steps', [this.stepList]), section('after the step', [this.state])]),
        blocks.some(Boolean) && html('div', {}, blocks),
      ]),
      ...this.logs.map(({ box }, index) => section(logTitle(index), [box])),
    ];
  }

  /** Called once it is on the page. */
  open() {
    this.diagrams.measure();
    if (this.stepButtons.length > 0) this.go(this.step);
  }

  /** @param {number} wanted */
  go(wanted) {
    const last = this.entry.steps.length;
    const step = (this.step = Math.min(last, Math.max(this.first, wanted)));
    const frame = this.frames.find((each) => each.step === step);
    markCurrent(this.stepButtons, step - this.first);
    reveal(this.stepList, this.stepButtons[step - this.first]);
    this.counter.replaceChildren(`Step ${step} of ${last}: ${this.entry.steps[step - 1] ?? 'deploy the models'}`);
    this.state.replaceChildren(html('div', {}, stateOf(frame, this.entry.files.length > 0)));
    this.diagrams.show(this.frames.filter((each) => each.step <= step));
    for (const { box, batches } of this.logs) {
      for (const [batch, element] of batches) {
        element.classList.toggle('now', batch.step === step);
        element.classList.toggle('later', (batch.step ?? 0) > step);
      }
      reveal(box, ['.now mark', '.now.parting', '.now', '.parting'].map((it) => box.querySelector(it)).find(Boolean));
    }
  }
}
