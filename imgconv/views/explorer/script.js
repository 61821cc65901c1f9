"use strict";
// Values and source ranges were computed by imgconv; this script only looks them up and draws them.

const layers = JSON.parse(document.getElementById("layers").textContent);
const readout = document.getElementById("readout");
const ARRAYS = {
  uint8: Uint8Array, int16: Int16Array, uint16: Uint16Array, int32: Int32Array,
  float32: Float32Array, float64: Float64Array,
};
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const MAX_CHUNKS = 64;
const chunks = new Map();
let latest = 0;

function add(parent, tag, className = "", text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.className = className;
  element.textContent = text;
  return element;
}

function brief(value, digits = 6) {
  return Number.isInteger(value) || !Number.isFinite(value) ? String(value) : String(Number(value.toPrecision(digits)));
}

async function inflate(id, type) {
  const text = atob(document.getElementById(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new ARRAYS[type](await new Response(stream).arrayBuffer());
}

/** Return all values of row `y` of a layer. */
async function row(number, y) {
  const layer = layers[number];
  const id = `values-${number}-${Math.floor(y / layer.chunkRows)}`;
  if (!chunks.has(id)) {
    if (chunks.size >= MAX_CHUNKS) chunks.delete(chunks.keys().next().value);
    chunks.set(id, inflate(id, layer.type));
  }
  const length = layer.width * layer.names.length;
  const start = (y % layer.chunkRows) * length;
  return (await chunks.get(id)).subarray(start, start + length);
}

/** Join the source ranges of the outputs `start` to `stop`. */
function back(table, [start, stop]) {
  const ranges = table.slice(start, stop).filter(([first, last]) => first < last);
  if (!ranges.length) return [0, 0];
  return ranges.reduce((all, each) => [Math.min(all[0], each[0]), Math.max(all[1], each[1])]);
}

function mark(layer, view, columns, rows, kind) {
  if (view.outline === undefined) {
    view.element.classList.add(kind);
    return;
  }
  Object.assign(view.outline.style, {
    left: `${(100 * columns[0]) / layer.width}%`,
    width: `${(100 * (columns[1] - columns[0])) / layer.width}%`,
    top: `${(100 * rows[0]) / layer.height}%`,
    height: `${(100 * (rows[1] - rows[0])) / layer.height}%`,
  });
  view.outline.className = `outline ${kind}`;
  view.outline.hidden = columns[0] >= columns[1] || rows[0] >= rows[1];
}

function clearMarks() {
  for (const view of layers.flatMap((layer) => layer.views)) {
    if (view.outline) view.outline.hidden = true;
    else view.element.classList.remove("source", "pointed");
  }
}

async function point(number, view, x, y) {
  const layer = layers[number];
  const turn = ++latest;
  clearMarks();
  let columns = [x, x + 1];
  let rows = [y, y + 1];
  let channel = view.first; // null once a step has mixed the channels
  mark(layer, view, columns, rows, "pointed");
  for (let later = number; later > 0; later--) {
    const earlier = layers[later - 1];
    columns = back(layers[later].columns, columns);
    rows = back(layers[later].rows, rows);
    channel = channel === null || layers[later].mixes ? null : channel % earlier.names.length;
    for (const each of earlier.views) {
      const feeds = channel === null || (each.first <= channel && channel < each.first + each.channels);
      if (feeds) mark(earlier, each, columns, rows, "source");
    }
  }
  const start = x * layer.names.length + view.first;
  const values = Array.from((await row(number, y)).subarray(start, start + view.channels), (value) => brief(value));
  if (turn !== latest) return;
  const size = `${columns[1] - columns[0]}x${rows[1] - rows[0]}`;
  const source = number ? `, from the ${size} input pixels at ${columns[0]},${rows[0]}` : "";
  readout.textContent = `${layer.title}${view.label ? ` [${view.label}]` : ""} at ${x},${y} = ${values.join(", ")}${source}`;
}

async function writeNumbers(number, tile, map) {
  const layer = layers[number];
  const numbers = add(map, "div", "numbers");
  numbers.style.gridTemplate = `repeat(${layer.height}, 1fr) / repeat(${layer.width}, 1fr)`;
  for (let y = 0; y < layer.height; y++) {
    const values = await row(number, y);
    for (let x = 0; x < layer.width; x++) add(numbers, "span", "", brief(values[x * layer.names.length + tile.first], 3));
  }
}

function drawMap(number, tile, parent, width) {
  const layer = layers[number];
  const figure = add(parent, "figure");
  if (tile.label) add(figure, "figcaption", "", tile.label);
  const map = add(figure, "div", "map");
  map.style.aspectRatio = String(Math.min(Math.max(layer.width / layer.height, 1 / 12), 24));
  map.tabIndex = 0;
  map.setAttribute("role", "application");
  map.setAttribute("aria-label", `${layer.title} ${tile.label}`);
  Object.assign(add(map, "img"), { src: tile.picture, alt: "" });
  if (tile.channels === 1 && width / layer.width >= 30 && layer.height <= 24) writeNumbers(number, tile, map);
  const view = { ...tile, element: map, outline: add(map, "div", "outline") };
  view.outline.hidden = true;

  let [x, y] = [layer.width >> 1, layer.height >> 1];
  const moveTo = (toX, toY) => {
    x = Math.min(Math.max(Math.floor(toX), 0), layer.width - 1);
    y = Math.min(Math.max(Math.floor(toY), 0), layer.height - 1);
    point(number, view, x, y);
  };
  map.addEventListener("pointermove", (event) => {
    const box = map.getBoundingClientRect();
    moveTo(((event.clientX - box.left) / box.width) * layer.width, ((event.clientY - box.top) / box.height) * layer.height);
  });
  map.addEventListener("focus", () => moveTo(x, y));
  map.addEventListener("keydown", (event) => {
    const [across, down] = ARROWS[event.key] ?? [];
    if (across === undefined) return;
    event.preventDefault();
    const hop = event.shiftKey ? 10 : 1;
    moveTo(x + across * hop, y + down * hop);
  });
  return view;
}

function drawMaps(number, section) {
  const layer = layers[number];
  const count = layer.tiles.length;
  const across = count <= 3 ? count : Math.min(Math.ceil(Math.sqrt(count)), 12);
  const longest = Math.max(layer.width, layer.height);
  const side = count === 1 ? Math.min(Math.max(longest, Math.min(40 * longest, 290)), 620)
    : Math.min(Math.max(longest, 290 / across, 44), 1240 / across, 400);
  const width = Math.max((side * layer.width) / longest, 40);
  const grid = add(section, "div", "tiles");
  grid.style.gridTemplateColumns = `repeat(${across}, minmax(0, calc(var(--zoom) * ${width}px)))`;
  layer.views = layer.tiles.map((tile) => drawMap(number, tile, grid, width));
}

async function drawBars(number, section) {
  const layer = layers[number];
  const list = add(section, "div", "bars");
  const values = Array.from(await row(number, 0));
  const chances = layer.kind === "chances";
  const reach = chances ? 1 : Math.max(...values.map(Math.abs)) || 1;
  const ranked = values.map((_, index) => index).sort((a, b) => values[b] - values[a]);
  layer.views = values.map((value, index) => {
    const bar = add(list, "div", "bar");
    add(bar, "span", "", String(index));
    add(bar, "i", value < 0 ? "negative" : "").style.width = `${(100 * Math.abs(value)) / reach}%`;
    add(bar, "span", "", chances ? `${(100 * value).toFixed(1)}%` : brief(value, 3));
    const guess = chances ? ["first guess", "second guess"][ranked.indexOf(index)] : undefined;
    add(bar, "span", "", guess ?? "");
    bar.classList.toggle("guess", Boolean(guess));
    bar.tabIndex = 0;
    const channels = layer.names.length;
    const view = { element: bar, label: String(index), first: index % channels, channels: 1 };
    for (const type of ["pointermove", "focus"]) {
      bar.addEventListener(type, () => point(number, view, Math.floor(index / channels), 0));
    }
    return view;
  });
}

/** Shrink the maps until all layers are on one screen, if that leaves them large enough to read. */
function fit() {
  for (const zoom of [1, 0.9, 0.8, 0.72, 0.65, 0.58, 0.52, 0.46, 1]) {
    document.body.style.setProperty("--zoom", zoom);
    if (document.body.offsetHeight <= innerHeight) break;
  }
}

const drawn = layers.map((layer, number) => {
  const section = add(document.querySelector("main"), "section");
  add(section, "h2", "", number ? `${number}. ${layer.title}` : layer.title);
  add(section, "p", "facts", layer.facts.join("\n"));
  layer.views = [];
  return (layer.kind === "picture" ? drawMaps : drawBars)(number, section);
});
fit();
Promise.all(drawn).then(fit);
addEventListener("resize", fit);
