// These run in a world of their own, which shares the page's elements and none of its
// variables, so the page can neither see them nor change what they call.

/**
 * Waits until the document has been still for a while.
 * @param {number} quiet how long, in milliseconds
 * @param {number} most when to give up
 * @returns {Promise<string>} what a form has against its focused field, if it has just refused it
 */
export async function settle(quiet, most) {
  await new Promise((resolve) => {
    const finish = () => {
      observer.disconnect();
      clearTimeout(still);
      clearTimeout(limit);
      resolve(undefined);
    };
    let still = setTimeout(finish, quiet);
    const limit = setTimeout(finish, most);
    const observer = new MutationObserver(() => {
      clearTimeout(still);
      still = setTimeout(finish, quiet);
    });
    observer.observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
  });
  const refused = takeRefusal();
  const field = document.activeElement;
  return refused && field?.matches(":user-invalid") && "validationMessage" in field ? String(field.validationMessage) : "";
}

/**
 * A required field is also invalid once its form has been sent and emptied.
 * @returns {boolean} whether a form may have refused a field since the last call
 */
function takeRefusal() {
  const refusalKey = Symbol.for("refusal"); // a name could be an element's id
  /** @type {boolean | undefined} */
  const refused = Reflect.get(globalThis, refusalKey);
  if (refused === undefined) {
    addEventListener("invalid", () => Reflect.set(globalThis, refusalKey, true), true);
  }
  Reflect.set(globalThis, refusalKey, false);
  return refused !== false;
}

/**
 * Gives an element the keyboard.
 * @param {HTMLElement} element
 * @param {boolean} replace whether to select its text, so that typing replaces it
 * @returns {boolean} whether it has the keyboard now
 */
export function focus(element, replace) {
  element.focus();
  const root = element.getRootNode();
  const active = root instanceof ShadowRoot ? root.activeElement : document.activeElement;
  if (!active || !element.contains(active)) {
    return false;
  }
  if (replace && (active instanceof HTMLInputElement || active instanceof HTMLTextAreaElement)) {
    active.select();
  } else if (replace) {
    getSelection()?.selectAllChildren(active);
  }
  return true;
}

/**
 * Sets a field whose picker is not part of the page, such as a date's.
 * @param {HTMLInputElement} input
 * @param {string} value
 * @returns {boolean} whether the field takes that value
 */
export function setValue(input, value) {
  const before = input.value;
  input.focus();
  input.value = value;
  if (input.value.toLowerCase() !== value.toLowerCase()) {
    input.value = before;
    return false;
  }
  announce(input);
  return true;
}

/**
 * Chooses among the options of a list, whose menu is not part of the page either.
 * @param {HTMLSelectElement} select
 * @param {number[]} places
 */
export function choose(select, places) {
  select.focus();
  Array.from(select.options).forEach((option, place) => {
    option.selected = places.includes(place);
  });
  announce(select);
}

/** @param {HTMLElement} field */
function announce(field) {
  field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  field.dispatchEvent(new Event("change", { bubbles: true }));
}

/**
 * Scrolls an element to the middle, clear of any bar at the window's edges.
 * @param {Element} element
 */
export function center(element) {
  element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
}

/** @returns {Promise<void>} after the next frame, or a moment if none is drawn */
export function nextFrame() {
  return new Promise((resolve) => {
    requestAnimationFrame(() => resolve());
    setTimeout(resolve, 100);
  });
}

/**
 * Has the browser lay out the parts that it skips while they are out of view. An animation
 * does that without a change to the document.
 * @param {Document | ShadowRoot} root
 */
export function layOutAll(root = document) {
  for (const element of root.querySelectorAll("*")) {
    if (getComputedStyle(element).contentVisibility === "auto") {
      element.animate({ contentVisibility: ["visible", "visible"] }, { fill: "forwards" });
    }
    if (element.shadowRoot) {
      layOutAll(element.shadowRoot);
    }
  }
}
