// How values are shown to the model: like JSON, and without losing what JSON cannot hold.

/** The most characters of one value or one print. The host shows far fewer. */
const maxShown = 1 << 20;
const maxDepth = 32;

/** What a tool returned. Its data is parsed when it is first read, since it can be large. */
class ToolResult {
  /**
   * @param {string} text
   * @param {string} json
   */
  constructor(text, json) {
    this.text = text;
    /** @type {unknown} */
    let data;
    const get = () => {
      if (data === undefined) {
        data = JSON.parse(json);
        json = "";
      }
      return data;
    };
    Object.defineProperty(this, "data", { get, enumerable: true });
  }

  toString() {
    return this.text;
  }
}

/**
 * @param {string} text
 * @returns {string}
 */
function clip(text) {
  if (text.length <= maxShown) {
    return text;
  }
  return `${text.slice(0, maxShown / 2)}\n[… ${text.length - maxShown} characters left out …]\n${text.slice(-maxShown / 2)}`;
}

/**
 * Returns the text of a value that has no parts to show, or else undefined.
 * @param {unknown} value
 * @returns {string | undefined}
 */
function formatLeaf(value) {
  if (typeof value === "string") {
    return JSON.stringify(clip(value));
  }
  if (typeof value === "bigint") {
    return `${value}n`;
  }
  if (typeof value === "function") {
    return `[function ${value.name}]`;
  }
  if (value === null || typeof value !== "object" || value instanceof RegExp || value instanceof Error) {
    return String(value);
  }
  if (value instanceof Date) {
    return String(value.toJSON());
  }
  if (value instanceof ToolResult) {
    return JSON.stringify(clip(value.text));
  }
  return value instanceof Promise ? "[a promise: await it]" : undefined;
}

/**
 * @param {unknown} value
 * @returns {string}
 */
function format(value) {
  if (typeof value === "string" || value instanceof ToolResult) {
    return clip(String(value));
  }
  let room = maxShown;
  /** @type {unknown[]} */
  const above = [];

  /**
   * @template T
   * @param {Iterable<T>} items
   * @param {(item: T) => string} show
   * @returns {string}
   */
  function list(items, show) {
    const parts = [];
    for (const item of items) {
      if (room <= 0) {
        parts.push("…");
        break;
      }
      parts.push(show(item));
    }
    return parts.join(",");
  }

  /**
   * @param {any} part
   * @returns {string}
   */
  function contents(part) {
    if (part instanceof Map) {
      return `Map{${list(part, ([key, item]) => `${visit(key)}:${visit(item)}`)}}`;
    }
    if (part instanceof Set) {
      return `Set[${list(part, visit)}]`;
    }
    if (Array.isArray(part) || (ArrayBuffer.isView(part) && Symbol.iterator in part)) {
      return `[${list(/** @type {Iterable<unknown>} */ (part), visit)}]`;
    }
    if (typeof part.next === "function" && Symbol.iterator in part) {
      return "[an iterator: spread it, as in [...it]]";
    }
    return `{${list(Object.keys(part), (key) => `${visit(key)}:${visit(part[key])}`)}}`;
  }

  /**
   * @param {unknown} part
   * @returns {string}
   */
  function visit(part) {
    const leaf = formatLeaf(part);
    room -= (leaf?.length ?? 2) + 1;
    if (leaf !== undefined) {
      return leaf;
    }
    if (above.includes(part)) {
      return "[circular]";
    }
    if (above.length === maxDepth) {
      return "…";
    }
    above.push(part);
    const text = contents(part);
    above.pop();
    return text;
  }

  return clip(visit(value));
}
