// Runs the benchmark's fixed case so many times: `run fixed-case.js MODEL CASES`.

import assert from 'node:assert';
import { readFileSync } from 'node:fs';
import { Instance, parse } from './instance.js';

const model = readFileSync(process.argv[2], 'utf8');
for (let left = Number(process.argv[3]); left > 0; left -= 1) {
  const instance = new Instance('chain', {}, { setTimeout, clearTimeout }, () => undefined);
  await instance.start(await parse(model));
  for (let task = 0; task < 10; task += 1) instance.waiting()[0].signal();
  const state = JSON.parse(JSON.stringify(await instance.engine.getState()));
  const rebuilt = await instance.makeEngine().recover(state).getState();
  assert(instance.hasEnded);
  assert.deepEqual(rebuilt.definitions[0].counters, state.definitions[0].counters);
}
