// Elements, numbers and colours. The scales and the palette come with the data.

function add(parent, tag, className = "", text = "") {
  const element = parent.appendChild(document.createElement(tag));
  if (className) element.className = className;
  element.textContent = text;
  return element;
}

function addShape(parent, tag, attributes = {}) {
  const element = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function addButton(parent, text, action, label = "") {
  const button = add(parent, "button", "", text);
  button.type = "button";
  if (label) button.ariaLabel = button.title = label;
  button.addEventListener("click", action);
  return button;
}

const range = (start, stop) => Array.from({ length: Math.max(stop - start, 0) }, (_, index) => start + index);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Write whole numbers in full, and others to so many digits. */
function brief(value, digits = 6) {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "NaN" : value > 0 ? "inf" : "-inf";
  const size = Math.abs(value);
  if (size && (size < 1e-4 || size >= 1e15)) return value.toExponential(Math.min(digits, 3) - 1).replace(/\.?0+e/, "e");
  return String(
    size >= 10 ** digits || Number.isInteger(value) ? Math.round(value) : Number(value.toPrecision(digits)),
  );
}

function plus(number) {
  return number ? ` ${number < 0 ? "-" : "+"} ${brief(Math.abs(number))}` : "";
}

/** Return the scale of numbers that have none of their own, such as products. */
function scaleOf(values) {
  const high = values.reduce((most, value) => (Number.isFinite(value) ? Math.max(most, Math.abs(value)) : most), 0);
  return { low: -high, high, picture: false };
}

class Colours {
  constructor(palette) {
    this.palette = palette; // from the most negative to the most positive, and then the colour of a missing value
    this.levels = (palette.length - 2) / 2;
  }

  of(value, scale) {
    if (Number.isNaN(value)) return this.palette.at(-1);
    if (scale.picture)
      return Array(3).fill(clamp(Math.round((255 * (value - scale.low)) / (scale.high - scale.low)), 0, 255));
    return this.palette[
      this.levels + clamp(Math.round((this.levels * value) / (scale.high || 1)), -this.levels, this.levels)
    ];
  }

  /** Return the colour of a tile's pixel, whose channels start at `values[at]`. */
  ofPixel(values, at, layer, tile) {
    const scale = layer.scales[tile.scale];
    const hasAlpha = layer.opaque !== null && tile.channels > 1;
    const count = tile.channels - hasAlpha;
    const cover = hasAlpha ? clamp(values[at + count] / layer.opaque, 0, 1) : 1;
    if (!scale.picture) {
      let strongest = values[at];
      for (let index = at + 1; index < at + count; index++)
        if (Math.abs(values[index]) > Math.abs(strongest)) strongest = values[index];
      return this.of(cover ? strongest : NaN, scale);
    }
    const level = (channel) =>
      clamp((255 * (values[at + channel] - scale.low)) / (scale.high - scale.low), 0, 255) || 0;
    let colour = count < 3 ? Array(3).fill(level(0)) : [level(0), level(1), level(2)];
    if (layer.model === "cmyk") colour = colour.map((ink) => ((255 - ink) * (255 - level(3))) / 255);
    return cover === 1 ? colour : colour.map((part) => part * cover + 128 * (1 - cover));
  }

  /** Return the CSS for a key's strip. */
  gradient(scale) {
    const low = scale.picture || scale.low < 0 ? scale.low : 0;
    return `linear-gradient(to right, ${range(0, 21).map((step) => `rgb(${this.of(low + ((scale.high - low) * step) / 20, scale)})`)})`;
  }
}

function inkOn([red, green, blue]) {
  return 0.2126 * (red / 255) ** 2.2 + 0.7152 * (green / 255) ** 2.2 + 0.0722 * (blue / 255) ** 2.2 > 0.18
    ? "#000"
    : "#fff";
}

/** Return pixels, given the colour of each by its index. */
function pixelsFrom(width, height, colourAt) {
  const pixels = new ImageData(width, height);
  const { data } = pixels;
  for (let index = 0; index < width * height; index++) {
    const colour = colourAt(index);
    for (let part = 0; part < 3; part++) data[4 * index + part] = colour[part];
    data[4 * index + 3] = 255;
  }
  return pixels;
}

/** Return an image as something that a canvas can scale, which bare pixels are not. */
function drawable(image) {
  if (!(image instanceof ImageData)) return image;
  const canvas = Object.assign(document.createElement("canvas"), { width: image.width, height: image.height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

/** Colour a map's numbers. `rows` hold all channels of each row of a box, and more columns may lie to its left. */
function colouredRows(source, number, index, rows, { left, width }) {
  const layer = source.layers[number];
  const tile = layer.tiles[index];
  return pixelsFrom(width, rows.length, (pixel) => {
    const at = (left + (pixel % width)) * layer.names.length + tile.first;
    return source.colours.ofPixel(rows[Math.floor(pixel / width)], at, layer, tile);
  });
}

/** Pick cells from rows of numbers. An index of -1 gives zeros. */
function picked(rows, columns, channels) {
  const found = new Float64Array(rows.length * columns.length * channels);
  let at = 0;
  for (const row of rows) {
    for (const x of columns)
      for (let channel = 0; channel < channels; channel++)
        found[at++] = row && x >= 0 ? row[x * channels + channel] : 0;
  }
  return found;
}

function fromBase64(text) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let index = 0; index < letters.length; index++) bytes[index] = letters.charCodeAt(index);
  return bytes;
}

const ARRAYS = {
  uint8: Uint8Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int32: Int32Array,
  float32: Float32Array,
  float64: Float64Array,
};

/** Return a promise of the numbers that were compressed into this text. */
async function inflated(text, type) {
  const stream = new Blob([fromBase64(text)]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new ARRAYS[type](await new Response(stream).arrayBuffer());
}

/** Return a promise of the picture at an address. Unlike `decode`, this never gives up on hundreds at a time. */
function loaded(src) {
  return new Promise((resolve, reject) => {
    const image = Object.assign(new Image(), { onload: () => resolve(image), onerror: reject, src });
  });
}

function addKey(parent, scale, colours) {
  const key = add(parent, "div", "key");
  add(key, "span", "", scale.labels[0]);
  add(key, "i", "", scale.low < 0 && !scale.picture ? "0" : "").style.background = colours.gradient(scale);
  add(key, "span", "", scale.labels[1]);
}

const titleOf = (layer) => layer.heading ?? layer.step?.title ?? "input";
const scoreName = (layer, index) => layer.classes?.[index] ?? String(index);
const channelName = (layer, channel) => layer.names[channel].replace(/^\d+$/, "channel $&");
