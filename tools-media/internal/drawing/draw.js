// This runs in a blank page. An SVG is only ever drawn as an image, in which the browser
// runs no script and loads nothing.

/**
 * @typedef {object} Mermaid
 * @property {(config: object) => void} initialize
 * @property {(source: string) => Promise<unknown>} parse
 * @property {(id: string, source: string) => Promise<{svg: string}>} render
 */

const svgNamespace = "http://www.w3.org/2000/svg";

/** A fault of the source. */
class Mistake extends Error {}

/**
 * @param {string} source
 * @param {boolean} isMermaid
 * @param {number} maxSide in pixels
 * @returns {Promise<{svg: string, png: string} | {mistake: string}>}
 */
export async function draw(source, isMermaid, maxSide) {
  try {
    const svg = withNamespaces(isMermaid ? await fromMermaid(source) : source.trimEnd());
    return { svg: svg.trimStart() + "\n", png: await toPNG(parse(svg), maxSide) };
  } catch (error) {
    if (error instanceof Mistake) {
      return { mistake: error.message };
    }
    throw error;
  }
}

/**
 * @param {string} source
 * @returns {Promise<string>}
 */
async function fromMermaid(source) {
  /** @type {Mermaid} */
  const mermaid = Reflect.get(globalThis, "mermaid");
  // Labels in HTML would be lost in any viewer but a browser. Over its own limit on text,
  // Mermaid would draw a complaint in place of the diagram.
  mermaid.initialize({
    startOnLoad: false, securityLevel: "strict", suppressErrorRendering: true,
    htmlLabels: false, flowchart: { htmlLabels: false }, maxTextSize: source.length + 1, maxEdges: 2000,
  });
  const holder = document.body.appendChild(document.createElement("div"));
  try {
    holder.innerHTML = (await mermaid.render("diagram", source)).svg;
  } catch (error) {
    throw new Mistake(await locate(mermaid, source, error));
  }
  holder.querySelectorAll("svg, svg *").forEach(resolveVariables);
  return new XMLSerializer().serializeToString(holder.querySelector("svg") ?? holder);
}

/**
 * Mermaid gives its colours as CSS variables, and most viewers then draw no lines.
 * @param {Element} element
 */
function resolveVariables(element) {
  for (const attribute of element.attributes) {
    if (attribute.name !== "style" && attribute.value.includes("var(")) {
      attribute.value = getComputedStyle(element).getPropertyValue(attribute.name) || attribute.value;
    }
  }
}

/**
 * Mermaid counts lines after it has dropped the front matter and the comments. So they are
 * dropped here, and its count is turned back into the source's.
 * @param {Mermaid} mermaid
 * @param {string} source
 * @param {unknown} error
 * @returns {Promise<string>}
 */
async function locate(mermaid, source, error) {
  const blanked = source.replace(/^\s*---[^]*?\n\s*---|%%\{[^]*?\}%%/g, (text) => text.replace(/[^\n]/g, ""));
  const kept = blanked.split("\n").map((text, index) => ({ text, number: index + 1 })).filter(({ text }) => !/^\s*(%%|$)/.test(text));
  const again = await mermaid.parse(kept.map(({ text }) => text).join("\n")).then(() => error, (/** @type {unknown} */ thrown) => thrown);
  const message = again instanceof Error ? again.message : String(again);
  if (message.startsWith("No diagram type detected")) {
    return `syntax error in line ${kept[0]?.number ?? 1}: it must name a type of diagram, such as flowchart TD or sequenceDiagram`;
  }
  const counted = /(?:on|at) line (\d+)/.exec(message);
  const line = counted && kept[Math.min(Number(counted[1]), kept.length) - 1];
  if (!line) {
    return message;
  }
  // Its quotation of the line has its own count in the margin.
  const complaint = message.replace(/ (?:on|at) line \d+/g, "").replace(/^[ \d]+\|.*\n?/gm, "");
  return `syntax error in line ${line.number}: ${line.text.trim().slice(0, 200)}\n${complaint}`;
}

/**
 * HTML lets an SVG leave its namespaces out, and a file does not.
 * @param {string} svg
 * @returns {string}
 */
function withNamespaces(svg) {
  const plain = /<svg\b[^>]*\sxmlns\s*=/.test(svg) ? "" : ` xmlns="${svgNamespace}"`;
  const links = svg.includes("xlink:") && !svg.includes("xmlns:xlink") ? ' xmlns:xlink="http://www.w3.org/1999/xlink"' : "";
  return svg.replace(/<svg\b/, `<svg${plain}${links}`);
}

/**
 * @param {string} svg
 * @returns {SVGSVGElement}
 */
function parse(svg) {
  // A declaration must come first, and the lines that are dropped for its sake still count.
  const text = svg.trimStart();
  const dropped = svg.slice(0, svg.length - text.length).split("\n").length - 1;
  const parsed = new DOMParser().parseFromString(text, "image/svg+xml");
  const complaint = parsed.querySelector("parsererror div")?.textContent;
  if (complaint) {
    throw new Mistake(complaint.trim().replace(/^error on line (\d+)/, (_, line) => `syntax error in line ${Number(line) + dropped}`));
  }
  const root = parsed.documentElement;
  if (!(root instanceof SVGSVGElement)) {
    throw new Mistake(`the outermost element must be <svg xmlns="${svgNamespace}">`);
  }
  return root;
}

/**
 * @param {SVGSVGElement} root
 * @returns {{width: number, height: number, scale: number}} its size, and how much to enlarge it
 */
function measure(root) {
  const box = root.viewBox.baseVal;
  const [width, height] = [root.width.baseVal, root.height.baseVal].map((length) => {
    try {
      return length.unitType === SVGLength.SVG_LENGTHTYPE_PERCENTAGE ? 0 : length.value;
    } catch {
      return 0; // it is relative to a font
    }
  });
  if (width && height) {
    return { width, height, scale: 1 };
  }
  if (!box.width || !box.height) {
    return { width: width || 800, height: height || 600, scale: 1 };
  }
  const stated = (width || 0) / box.width || (height || 0) / box.height;
  // With no size of its own, it is drawn large enough to read.
  return { width: box.width, height: box.height, scale: stated || Math.max(1.5, 512 / Math.max(box.width, box.height)) };
}

/**
 * @param {SVGSVGElement} root
 * @param {number} maxSide
 * @returns {Promise<string>} in base64
 */
async function toPNG(root, maxSide) {
  const { width, height, scale } = measure(root);
  const fitted = Math.min(scale, maxSide / Math.max(width, height));
  root.setAttribute("width", String(width));
  root.setAttribute("height", String(height));
  const image = new Image();
  image.src = "data:image/svg+xml," + encodeURIComponent(new XMLSerializer().serializeToString(root));
  await image.decode();
  const canvas = document.createElement("canvas");
  canvas.width = Math.max(1, Math.round(width * fitted));
  canvas.height = Math.max(1, Math.round(height * fitted));
  const surface = canvas.getContext("2d");
  if (!surface) {
    throw new Error("there is no canvas");
  }
  // Black lines on nothing would be invisible to a model that takes nothing for black.
  surface.fillStyle = "white";
  surface.fillRect(0, 0, canvas.width, canvas.height);
  surface.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.toDataURL("image/png").replace(/^[^,]*,/, "");
}
