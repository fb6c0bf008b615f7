// One entry: its evidence, and its case step by step.

import { linkTo } from './address.js';
import { Diagrams } from './diagram.js';
import { button, html, markCurrent, reveal, scroller, section, tagOf } from './dom.js';
import { LogBox } from './log.js';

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

/** What an entry is, where its word and its colour may not say so. */
const SEVERITY_REMARKS = new Map([
  ['note', 'This is a note: it may be intended, and it does not fail the run.'],
  ['accepted', 'This is accepted, so it does not fail the run.'],
]);

/** An entry's page, at one step of its case. */
export class Player {
  /**
   * @param {Entry} entry
   * @param {Entry[]} sameFile the other entries about its file
   */
  constructor(entry, sameFile) {
    this.entry = entry;
    this.frames = entry.playback?.frames ?? [];
    this.first = this.frames[0]?.step ?? 1;
    this.diagrams = new Diagrams(entry.files);
    this.state = scroller('State after the step', 'state', []);
    this.counter = html('span', { class: 'counter', 'aria-live': 'polite' });
    this.logs = (entry.playback?.logs ?? []).map((log, partition) => new LogBox(entry, log, partition));
    this.failingStep = this.logs.find((log) => log.divergent)?.divergent?.step ?? entry.failing_step;
    this.openingStep = this.failingStep ?? entry.steps.length;
    this.step = this.openingStep;
    const words = entry.playback ? ['deploy the models', ...entry.steps].slice(this.first) : [];
    this.stepButtons = words.map((text, index) => this.stepButton(this.first + index, text));
    this.stepList = scroller('Steps', 'steps', this.stepButtons);
    this.element = html('article', { class: entry.severity }, [...this.heading(), this.picture(), this.playback(), ...this.appendix(sameFile)]);
  }

  /** @type {(step: number, text: string) => HTMLElement} */
  stepButton(step, text) {
    const remark = this.frames.find((frame) => frame.step === step)?.remark;
    const content = [
      html('span', { class: 'quiet' }, [`${step}. `]),
      text,
      remark && html('em', { class: 'quiet' }, [` (${remark})`]),
      ' ',
      step === this.failingStep && html('strong', { class: 'bad' }, ['← shows here']),
    ];
    return button({ tabindex: -1 }, content, () => this.go(step));
  }

  /** @returns {Content[]} */
  heading() {
    const { entry } = this;
    const remarks = [SEVERITY_REMARKS.get(entry.severity), ...entry.remarks, entry.playback?.is_abridged && 'The recording is cut short.'];
    return [
      html('h2', {}, [tagOf(entry), entry.headline]),
      html('p', { class: 'quiet' }, [html('code', {}, [entry.subtitle]), html('br'), remarks.filter(Boolean).join(' ')]),
      entry.command && commandLine(entry.command),
    ];
  }

  /** @returns {Content} the step's controls, the legend and the zoom */
  toolbar() {
    const { files } = this.entry;
    const [hasSteps, { viewport }] = [this.stepButtons.length > 0, this.diagrams];
    /** @type {(kind: string, text: string) => HTMLElement} */
    const key = (kind, text) => html('span', { class: `key ${kind}` }, [text]);
    const steps = [
      button({ 'aria-label': 'Previous step' }, ['←'], () => this.go(this.step - 1)),
      button({ 'aria-label': 'Next step' }, ['→'], () => this.go(this.step + 1)),
      this.counter,
    ];
    const view = html('span', { class: 'view' }, [
      html('span', { class: 'legend' }, [
        hasSteps && key('live', 'live'),
        hasSteps && key('done', 'completed'),
        files.some((file) => file.findings.length > 0) && key('finding', this.entry.severity === 'note' ? 'noted' : 'at fault'),
        files.some((file) => file.awaited_flows.flat().length > 0) && key('awaited', 'empty flow'),
        files.some((file) => file.unreached.length > 0) && key('unreached', 'not reached'),
      ]),
      button({ 'aria-label': 'Zoom out' }, ['−'], () => viewport.zoomOut()),
      button({ 'aria-label': 'Zoom in' }, ['+'], () => viewport.zoomIn()),
      button({}, ['Fit'], () => viewport.fit()),
    ]);
    return (hasSteps || files.length > 0) && html('div', { class: 'toolbar' }, [...(hasSteps ? steps : []), files.length > 0 && view]);
  }

  /** @returns {HTMLElement} the evidence beside the diagram */
  picture() {
    const { files, sections } = this.entry;
    const [toolbar, evidence] = [this.toolbar(), sections[0] && textBlock(sections[0], 'evidence')];
    return html('div', { class: this.stepButtons.length > 0 ? 'picture' : 'picture tall' }, [
      evidence,
      toolbar && html('section', { class: 'drawing' }, [toolbar, files.length > 0 && this.diagrams.box]),
    ]);
  }

  /** @returns {Content} */
  playback() {
    if (this.stepButtons.length === 0) return null;
    const logTitle = (/** @type {number} */ index) => (this.logs.length > 1 ? `log of partition ${index + 1}` : 'log');
    return html('div', { class: 'columns' }, [
      html('div', {}, [section('steps', [this.stepList]), section('after the step', [this.state])]),
      this.logs.length > 0 && html('div', {}, this.logs.map(({ box }, index) => section(logTitle(index), [box]))),
    ]);
  }

  /** @type {(sameFile: Entry[]) => Content[]} */
  appendix(sameFile) {
    const links = sameFile.map((other) => html('li', {}, [html('a', { href: linkTo(other.id) }, [tagOf(other), other.headline])]));
    return [
      links.length > 0 && section('in this file', [html('ul', { class: 'related' }, links)]),
      ...this.entry.sections.slice(1).map((it) => textBlock(it, 'text')),
    ];
  }

  /** Called once it is on the page. */
  open() {
    this.diagrams.measure();
  }

  /** @param {number} wanted */
  go(wanted) {
    if (this.stepButtons.length === 0) return;
    const last = this.entry.steps.length;
    const step = (this.step = Math.min(last, Math.max(this.first, wanted)));
    const frame = this.frames.find((each) => each.step === step);
    markCurrent(this.stepButtons, step - this.first);
    reveal(this.stepList, this.stepButtons[step - this.first]);
    this.counter.replaceChildren(`Step ${step} of ${last}: ${this.entry.steps[step - 1] ?? 'deploy the models'}`);
    this.state.replaceChildren(html('div', {}, stateOf(frame, this.entry.files.length > 0)));
    this.diagrams.show(step, this.frames.filter((each) => each.step <= step));
    if (step === this.openingStep) this.diagrams.leadToFinding();
    for (const log of this.logs) log.show(step);
    history.replaceState(null, '', linkTo(this.entry.id, step));
  }
}

/** @type {(titled: [string, string[]], kind: string) => Content} */
function textBlock([title, lines], kind) {
  return lines.length > 0 && section(title, [scroller(title, kind, [html('pre', {}, [lines.join('\n')])])]);
}
