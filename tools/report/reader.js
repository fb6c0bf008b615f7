// Opens a page in a headless browser, and does there what a reader would.

/* global document */

import assert from 'node:assert/strict';
import { pathToFileURL } from 'node:url';

import puppeteer from 'puppeteer-core';

/** A page that is open, with what has gone wrong in it. */
export class Reader {
  /** @param {import('puppeteer-core').Page} page */
  constructor(page) {
    this.page = page;
    /** @type {string[]} */
    this.problems = [];
    page.on('pageerror', (error) => this.problems.push(String(error)));
    page.on('console', (message) => this.problems.push(message.text()));
    page.on('request', (request) => /^(file|about|data):/.test(request.url()) || this.problems.push(request.url()));
  }

  /** @type {(file: string, hash?: string, width?: number) => Promise<void>} */
  async open(file, hash = '', width = 1280) {
    await this.page.goto('about:blank');
    await this.page.setViewport({ width, height: 800 });
    await this.page.goto(pathToFileURL(file).href + hash);
  }

  /** @type {(selector: string) => Promise<string>} the text of all that match, a line each */
  text(selector) {
    return this.page.$$eval(selector, (all) => all.map((element) => element.textContent).join('\n'));
  }

  /** @type {(selector: string) => Promise<(string | null)[]>} the ids of the model's elements that match */
  elements(selector) {
    return this.page.$$eval(selector, (all) => all.map((element) => element.getAttribute('data-element')));
  }

  /** @type {(selector: string) => Promise<number>} */
  count(selector) {
    return this.page.$$eval(selector, (all) => all.length);
  }

  /** @type {(selector: string, property: string) => Promise<string>} */
  style(selector, property) {
    return this.page.$eval(selector, (element, name) => document.defaultView?.getComputedStyle(element).getPropertyValue(name) ?? '', property);
  }

  /** @type {(selector: string) => Promise<{ x: number, y: number }>} */
  centre(selector) {
    return this.page.$eval(selector, (element) => {
      const { x, y, width, height } = element.getBoundingClientRect();
      return { x: x + Math.min(width, 200) / 2, y: y + Math.min(height, 100) / 2 };
    });
  }

  /** @type {(selector: string) => Promise<boolean>} whether the first match is in the window, and in its box */
  async sees(selector) {
    return this.page.$eval(
      selector,
      (element, { x, y }) => {
        const box = element.parentElement?.closest('.box, .listed') ?? document.body;
        const { left, right, top, bottom } = box.getBoundingClientRect();
        const height = Math.min(bottom, document.documentElement.clientHeight);
        return element.getClientRects().length > 0 && x > left && x < right && y > top && y < height;
      },
      await this.centre(selector),
    );
  }

  /** @param {...import('puppeteer-core').KeyInput} keys */
  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /** @type {(list: string, text: string) => Promise<void>} clicks the link that has this text */
  async follow(list, text) {
    const target = await this.page.$$eval(
      `${list} a`,
      (all, wanted) => {
        const link = all.find((each) => each.textContent?.includes(wanted));
        link?.click();
        return link?.href;
      },
      text,
    );
    assert.ok(target, `no link has "${text}"`);
    await this.page.waitForFunction((href) => document.querySelector('nav a[aria-current="true"]')?.href === href, {}, target);
  }

  /** @param {string} text */
  async waitForHeading(text) {
    await this.page.waitForFunction((wanted) => document.querySelector('h2')?.textContent?.includes(wanted), {}, text);
  }
}

/** @type {(name: string, use: (reader: Reader) => Promise<void>) => Promise<void>} */
export async function inBrowser(name, use) {
  const browser = await puppeteer.launch({
    timeout: 0,
    ...(name === 'firefox'
      ? { browser: 'firefox', executablePath: process.env.FIREFOX ?? '/usr/bin/firefox-esr' }
      : { executablePath: process.env.CHROMIUM ?? '/usr/bin/chromium', args: process.getuid?.() === 0 ? ['--no-sandbox'] : [] }),
  });
  try {
    const reader = new Reader(await browser.newPage());
    reader.page.setDefaultTimeout(300_000);
    await use(reader);
    assert.deepEqual(reader.problems, []);
  } finally {
    await browser.close();
  }
}
