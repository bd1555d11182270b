// A cell's surroundings: tools, console, timers, and a clock and random numbers that the
// host can repeat. It runs in a function, after format.js, so its names are its own.
// A cell can still change the built-in objects under it, and harms only its own state.

const host = { print: hostPrint, call: hostCall, help: hostHelp, now: hostNow };
const { parse, stringify } = JSON;

// The last two would show when garbage is collected, which a replay need not repeat.
for (const name of ["hostPrint", "hostCall", "hostHelp", "hostNow", "WeakRef", "FinalizationRegistry"]) {
  Reflect.deleteProperty(globalThis, name);
}

/** A tool's input may be this long. */
const maxInput = 16 << 20;
/** A finished cell waits this many milliseconds for a timer. A later one has usually lost a race. */
const maxLingering = 1000;

/** @typedef {{value?: string, error?: string, stack?: string, outOfMemory?: boolean}} Ending */
/** @typedef {{text: string, code?: string, message?: string}} Answer */

/**
 * How the cell ended, once it has.
 * @type {Ending | undefined}
 */
let ending;
let lastID = 0;
/** @type {Map<number, (answer: Answer, data: string) => void>} */
const calls = new Map();
/** @type {Map<number, {due: number, run: () => void}>} */
const timers = new Map();

class ToolError extends Error {
  name = "ToolError";
  code = "";
  text = "";
}

/**
 * @param {string} tool
 * @param {unknown} args
 * @returns {Promise<ToolResult>}
 */
function callTool(tool, args) {
  const error = new ToolError(); // made here, so that its stack has the caller's line
  /** @type {Promise<ToolResult>} */
  const promise = new Promise((resolve, reject) => {
    /** @type {(answer: Answer, data: string) => void} */
    const deliver = ({ text, code, message }, data) => {
      if (code) {
        reject(Object.assign(error, { code, text, message: `${tool}: ${code}: ${message}` }));
      } else {
        resolve(new ToolResult(text, data));
      }
    };
    const input = stringify(args ?? {}) ?? "null";
    if (input.length > maxInput) {
      deliver({ text: "", code: "too_large", message: "the input is over 16 MiB" }, "null");
      return;
    }
    lastID++;
    calls.set(lastID, deliver);
    host.call(lastID, tool.slice(0, 200), input);
  });
  // Without await these would be undefined, which a cell could take for an empty result.
  const unawaited = {
    get() {
      throw new TypeError(`a call gives a promise; write (await tools.${tool}(…)).text or .data`);
    },
  };
  return Object.defineProperties(promise, { text: unawaited, data: unawaited });
}

/**
 * @param {unknown} [topic]
 * @returns {ToolResult & {data?: string[]}}
 */
function help(topic) {
  const [result, data] = parse(host.help(String(topic ?? "").slice(0, 200)));
  return new ToolResult(result.text, stringify(data));
}

const tools = new Proxy(
  {},
  {
    get(_, name) {
      if (name === "help") {
        return help;
      }
      // The language itself asks any object for these.
      if (typeof name !== "string" || ["then", "toJSON", "next"].includes(name)) {
        return undefined;
      }
      return (/** @type {unknown} */ args) => callTool(name, args);
    },
    has: (_, name) => typeof name === "string" && Boolean(help().data?.includes(name)),
    ownKeys: () => help().data ?? [],
    getOwnPropertyDescriptor: () => ({ enumerable: true, configurable: true }),
  },
);

/** @param {...unknown} values */
function print(...values) {
  host.print(`${clip(values.map(format).join(" "))}\n`);
}

/**
 * @param {(...args: unknown[]) => void} callback
 * @param {unknown} delay
 * @param {...unknown} args
 * @returns {number}
 */
function setTimeout(callback, delay, ...args) {
  lastID++;
  timers.set(lastID, { due: host.now() + (Number(delay) || 0), run: () => callback(...args) });
  return lastID;
}

/** @returns {[number, {due: number, run: () => void}]} */
function firstTimer() {
  return [...timers].reduce((first, other) => (other[1].due < first[1].due ? other : first));
}

Date.now = host.now;
const loggedDate = new Proxy(Date, {
  apply: (RealDate) => new RealDate(host.now()).toString(),
  construct: (RealDate, args, kind) => Reflect.construct(RealDate, args.length > 0 ? args : [host.now()], kind),
});
Date.prototype.constructor = loggedDate;

let randomState = 0;

/**
 * Steps a counter by the golden ratio, and mixes its bits.
 * @returns {number}
 */
function randomBits() {
  randomState = (randomState + 0x9e3779b9) | 0;
  let bits = Math.imul(randomState ^ (randomState >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return (bits ^ (bits >>> 16)) >>> 0;
}

Math.random = () => ((randomBits() >>> 11) * 2 ** 32 + randomBits()) / 2 ** 53;

/**
 * @param {unknown} value
 * @returns {string}
 */
function btoa(value) {
  const codes = Array.from(String(value), (character) => character.charCodeAt(0));
  if (codes.some((code) => code > 255)) {
    throw new RangeError("btoa takes only Latin-1; for UTF-8, give it unescape(encodeURIComponent(text))");
  }
  return Uint8Array.from(codes).toBase64();
}

Object.assign(globalThis, {
  print,
  setTimeout,
  Date: loggedDate,
  console: { log: print, info: print, warn: print, error: print, debug: print, dir: print, table: print },
  atob: (/** @type {string} */ text) => Array.from(Uint8Array.fromBase64(text), (byte) => String.fromCharCode(byte)).join(""),
  btoa,
  performance: { now: host.now },
  clearTimeout: (/** @type {number} */ id) => void timers.delete(id),
  queueMicrotask: (/** @type {() => void} */ callback) => void Promise.resolve().then(callback).catch(fail),
});

const absent = /^'?(require|process|fetch|Buffer|Deno|Bun|URL|Intl|TextEncoder|TextDecoder|structuredClone|setInterval|crypto)'? is not defined|^could not load module/;

/**
 * Notes the cell's first failure.
 * @param {unknown} thrown
 */
function fail(thrown) {
  if (ending?.error) {
    return;
  }
  // With no memory left for an error, the engine throws null.
  if (thrown === null || (thrown instanceof Error && /^out of memory/.test(thrown.message))) {
    ending = { error: "memory", outOfMemory: true };
    calls.clear();
    timers.clear();
    return;
  }
  if (!(thrown instanceof Error)) {
    ending = { error: `uncaught ${format(thrown)}` };
    return;
  }
  const hint = absent.test(thrown.message) ? "; this is plain JavaScript with no modules, and tools.help() lists what it can reach" : "";
  ending = { error: clip(String(thrown)) + hint, stack: clip(String(thrown.stack)) };
}

/**
 * Takes the cell's last value, which is awaited if it is a promise.
 * @param {Promise<{value: unknown}>} cell
 */
async function watch(cell) {
  try {
    const value = await (await cell).value;
    const text = value === undefined ? "" : format(value);
    ending ??= { value: text };
  } catch (thrown) {
    fail(thrown);
  }
}

/** The steps of a cell, as engine.go takes them. */
const steps = {
  /**
   * @param {number} seed
   * @param {string} cleared names, with spaces between them
   */
  begin(seed, cleared) {
    ending = undefined;
    randomState = seed;
    Reflect.set(globalThis, "tools", tools); // an earlier cell may have used the name
    for (const name of cleared.split(" ").filter(Boolean)) {
      Reflect.set(globalThis, name, undefined);
    }
  },

  /** @param {Promise<{value: unknown}>} cell */
  watch(cell) {
    void watch(cell);
  },

  /**
   * Returns the milliseconds to the first timer, 0 if only calls are left, or null if nothing is.
   * @returns {number | null}
   */
  sleep() {
    const idle = calls.size > 0 ? 0 : null;
    if (timers.size === 0) {
      return idle;
    }
    const delay = firstTimer()[1].due - host.now();
    if (idle === null && ending && (ending.error || delay > maxLingering)) {
      print(`[timers that the cell did not await were dropped: ${timers.size}]`);
      timers.clear();
      return null;
    }
    return Math.min(Math.max(delay, 1), 2 ** 30) | 0;
  },

  /**
   * @param {number} id
   * @param {string} result
   * @param {string} data
   */
  answer(id, result, data) {
    const deliver = calls.get(id);
    calls.delete(id);
    deliver?.(parse(result), data);
  },

  wake() {
    const [id, timer] = firstTimer();
    timers.delete(id);
    try {
      timer.run();
    } catch (thrown) {
      fail(thrown);
    }
  },

  /** @returns {string} */
  end() {
    if (!ending || ending.error) {
      void new ArrayBuffer(1 << 20); // throws if the real cause was a lack of memory
    }
    return stringify(ending ?? { error: "the cell awaits a promise that nothing can settle" });
  },
};

/**
 * @param {keyof typeof steps} step
 * @param {...unknown} args
 * @returns {unknown}
 */
function control(step, ...args) {
  return Reflect.apply(steps[step], undefined, args);
}
