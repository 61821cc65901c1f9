// The source of a page that is one file: the description as JSON, and each plane in compressed chunks of rows.

const ARRAYS = { uint8: Uint8Array, int16: Int16Array, uint16: Uint16Array, int32: Int32Array, float32: Float32Array, float64: Float64Array };
const MOST_CHUNKS = 256;
const MOST_COLOURED = 3e6; // pixels at a time; past that the overview must do

class PackedSource {
  constructor({ name, layers, palette }, packing) {
    Object.assign(this, { name, inputName: name, layers, packing, colours: new Colours(palette), chunks: new Map() });
  }

  async inflate(id, type) {
    const text = atob(document.getElementById(id).textContent);
    const bytes = new Uint8Array(text.length);
    for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    return new ARRAYS[type](await new Response(stream).arrayBuffer());
  }

  async row(plane, y) {
    const { type, rows, shape: [, width, channels] } = this.packing[plane];
    const id = `${plane}-${Math.floor(y / rows)}`;
    if (!this.chunks.has(id)) {
      if (this.chunks.size >= MOST_CHUNKS) this.chunks.delete(this.chunks.keys().next().value);
      this.chunks.set(id, this.inflate(id, type));
    }
    const start = (y % rows) * width * channels;
    return (await this.chunks.get(id)).subarray(start, start + width * channels);
  }

  async cells(plane, rows, columns) {
    const channels = this.packing[plane].shape[2];
    const found = new Float64Array(rows.length * columns.length * channels);
    for (const [index, y] of rows.entries()) {
      if (y < 0) continue;
      const row = await this.row(plane, y);
      let at = index * columns.length * channels;
      for (const x of columns) for (let channel = 0; channel < channels; channel++) found[at++] = x < 0 ? 0 : row[x * channels + channel];
    }
    return found;
  }

  async picture(number, tileIndex, { left, top, width, height }) {
    if (width * height > MOST_COLOURED) return null;
    const layer = this.layers[number];
    const tile = layer.tiles[tileIndex];
    const rows = await Promise.all(range(top, top + height).map((y) => this.row(`values-${number}`, y)));
    return pictureOf(width, height, (index) => {
      const at = (left + (index % width)) * layer.names.length + tile.first;
      return this.colours.ofPixel(rows[Math.floor(index / width)], at, layer, tile);
    });
  }
}

async function start() {
  const { description, packing, pinned } = JSON.parse(document.getElementById("data").textContent);
  const explorer = new Explorer(document.body);
  await explorer.show(new PackedSource(description, packing));
  if (pinned) {
    const [x, y, channel] = pinned;
    explorer.pin(true);
    await explorer.go({ number: description.layers.length - 1, x, y, channel });
  }
  document.body.dataset.ready = "";
}

start();
