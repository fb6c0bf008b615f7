// Checks requests and their replies against the protocol's schema, and prints the requests' names.
//
//   node check-protocol.js SCHEMA REQUESTS REPLIES

import { readFileSync } from 'node:fs';
import { Ajv2020 } from 'ajv/dist/2020.js';

const [schema, requests, replies] = process.argv.slice(2).map((path) => readFileSync(path, 'utf8'));
const ajv = new Ajv2020().addSchema(JSON.parse(schema), 'protocol');

/**
 * @param {string} definition
 * @param {string} line
 */
function check(definition, line) {
  if (!ajv.validate(`protocol#/$defs/${definition}`, JSON.parse(line))) {
    throw new Error(`not a ${definition}: ${ajv.errorsText()}\n${line}`);
  }
}

const replyLines = replies.trimEnd().split('\n');
const names = requests.trimEnd().split('\n').map((line, index) => {
  const [name] = Object.keys(JSON.parse(line));
  check('request', line);
  check(`${name}_reply`, replyLines[index]);
  return name;
});
console.log([...new Set(names)].sort().join(' '));
