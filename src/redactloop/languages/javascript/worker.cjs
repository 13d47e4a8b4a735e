// Runs candidate code: inputs in, outputs out, as languages/runner.py describes them.
// It never sees a case id or an expected answer.
"use strict";
const fs = require("node:fs");
const vm = require("node:vm");
const { importer } = require("./loader.cjs");

const [built, target, descriptor] = process.argv.splice(2);
const channel = Number(descriptor);
const { parse, stringify } = JSON;
const NAME = /^[\w$]+(?:\.[\w$]+)*$/;
const SHORTEST_WATCH = 50; // ms

class MissingFunction extends Error {}

const patterns = new Set();
const functions = new Map();
let exported;

function cpuSeconds() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

/** A pattern that is put together at run time cannot be read from the source. */
function watchPatterns() {
  const noted = (pattern) => {
    if (patterns.size < 5000) patterns.add((pattern.ignoreCase ? "(?i)" : "") + pattern.source);
    return pattern;
  };
  globalThis.RegExp = new Proxy(RegExp, {
    apply: (...given) => noted(Reflect.apply(...given)),
    construct: (real, given, kind) =>
      noted(kind === RegExp ? new real(...given) : Reflect.construct(real, given, kind)),
  });
}

/** A method is bound to an instance that is made with no arguments. */
function named(entry) {
  const names = entry.split(".");
  const last = names.pop();
  const follow = (start) => names.reduce((owner, name) => owner?.[name], start);
  for (const owner of [follow(exported), follow(exported.default)]) {
    if (typeof owner?.[last] === "function") return owner[last].bind(owner);
    if (typeof owner?.prototype?.[last] === "function") {
      const instance = new owner();
      return instance[last].bind(instance);
    }
  }
  throw new MissingFunction(`the target exports no function ${entry} (the "functions" setting)`);
}

/** An expression sees the target's own names, and whatever else it exports. */
function evaluated(entry) {
  const inTarget = globalThis.inTarget;
  const others = Object.keys(exported).filter(
    (name) => NAME.test(name) && name !== "default" && inTarget(`typeof ${name}`) === "undefined",
  );
  return inTarget(`({ ${others} }, exported) => (${entry})`)(exported, exported);
}

function functionFor(entry) {
  if (!functions.has(entry)) functions.set(entry, (NAME.test(entry) ? named : evaluated)(entry));
  return functions.get(entry);
}

const TYPES = {
  $set: (items) => new Set(items),
  $dict: (items) => new Map(items),
  $bytes: (text) => Buffer.from(text),
};

/** A copy that the target may change. */
function revived(value, typed) {
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map((item) => revived(item, typed));
  const entries = Object.entries(value).map(([key, item]) => [key, revived(item, typed)]);
  const make = typed && entries.length === 1 && Object.hasOwn(TYPES, entries[0][0]);
  return make ? TYPES[entries[0][0]](entries[0][1]) : Object.fromEntries(entries);
}

/** The reverse of `revived`. */
function plain(value, typed) {
  const inner = (item) => plain(item, typed);
  const as = (name, content) => (typed ? { [name]: content } : content);
  if (["bigint", "symbol", "function"].includes(typeof value)) return String(value);
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map(inner);
  if (value instanceof Uint8Array) return as("$bytes", Buffer.from(value).toString());
  if (value instanceof Set) return as("$set", [...value].map(inner));
  if (value instanceof Map) return as("$dict", [...value].map(inner));
  if (typeof value.toJSON === "function") return value.toJSON();
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, inner(item)]));
}

function describe(error) {
  const line = String(error?.stack).split(`${target}:`)[1]?.match(/^\d+/);
  const place = line && !/ts$/.test(target) ? ` at line ${line}` : "";
  return `${error?.name ?? "Error"}${place}: ${String(error?.message ?? error).slice(0, 300)}`;
}

function failure(error, seconds) {
  return [null, seconds, String(error?.name ?? "Error"), describe(error), ""];
}

function success({ sent, given }, result, seconds, typed) {
  if (typeof sent === "string") {
    if (typeof result === "string") return [result, seconds, "", "", ""];
    return [null, seconds, `a result of type ${typeof result}`, `returned ${typeof result} for a string`, ""];
  }
  const isChanged = stringify(plain(given, typed)) !== stringify(sent);
  const output = plain(result === undefined ? given : result, typed);
  return [output, seconds, "", "", isChanged ? "in its argument" : ""];
}

/** Only a script's timeout can stop a pattern that backtracks. Gives whether `work` finished. */
function watched(work, seconds) {
  if (!seconds) return work(), true;
  try {
    watched.context ??= vm.createContext({});
    watched.context.work = work;
    watched.script ??= new vm.Script("work()");
    watched.script.runInContext(watched.context, { timeout: Math.ceil(seconds * 1000) });
    return true;
  } catch (error) {
    if (error?.code === "ERR_SCRIPT_EXECUTION_TIMEOUT") return false;
    throw error;
  }
}

async function answer({ functions: entries, calls, limit, seconds, outputs, typed }) {
  const callable = entries.map(functionFor);
  const end = performance.now() + (seconds ?? Infinity) * 1000;
  const results = [];
  const isDone = () => results.length === calls.length || performance.now() > end;
  let call;

  function work() {
    while (!isDone()) {
      const [number, sent] = calls[results.length];
      call = { sent, given: revived(sent, typed), place: results.length, start: cpuSeconds() };
      try {
        const result = callable[number](call.given);
        if (typeof result?.then === "function") return void (call.promise = result);
        results.push(success(call, result, cpuSeconds() - call.start, typed));
      } catch (error) {
        results.push(failure(error, cpuSeconds() - call.start));
      }
    }
  }

  // The watch is on the clock and on many calls, and the limit is on one call's CPU time. So a
  // call that was stopped early is made again, with longer if the machine is busy.
  let watch = limit && Math.max(1.2 * limit, SHORTEST_WATCH / 1000);
  while (!isDone()) {
    const first = results.length;
    call = undefined;
    const isFinished = watched(work, watch);
    if (call?.place !== results.length) continue;
    const spent = () => cpuSeconds() - call.start;
    if (call.promise) {
      try {
        results.push(success(call, await call.promise, spent(), typed));
      } catch (error) {
        results.push(failure(error, spent()));
      }
    } else if (!isFinished && spent() >= limit) results.push([null, spent(), "", "", ""]);
    else if (call.place === first) watch *= 2;
  }
  const seen = [...patterns];
  patterns.clear();
  return {
    results: outputs ? results : results.map(([, ...rest]) => [null, ...rest]),
    effects: [],
    patterns: seen,
    peak_mb: process.resourceUsage().maxRSS >> 10,
  };
}

function* requests() {
  for (let chunks = []; ; ) {
    const chunk = Buffer.allocUnsafe(1 << 18);
    const size = fs.readSync(channel, chunk);
    if (!size) return;
    chunks.push(chunk.subarray(0, size));
    if (chunk[size - 1] === 10) yield parse(Buffer.concat(chunks.splice(0)));
  }
}

function reply(message) {
  fs.writeFileSync(channel, `${stringify(message)}\n`);
}

async function main() {
  try {
    watchPatterns();
    const scope = "\n;globalThis.inTarget = (code) => eval(code);";
    exported = await importer(built, { [target]: scope })(target);
    for (const request of requests()) reply(await answer(request));
  } catch (error) {
    const missing = error instanceof MissingFunction;
    reply({ error: missing ? error.message : describe(error), missing });
  }
  process.reallyExit(0); // without waiting for the target's timers or exit handlers
}

main();
