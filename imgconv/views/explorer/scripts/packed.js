// The source of a page that is one file: the description as JSON, and each plane in compressed chunks of rows.

const ARRAYS = {
  uint8: Uint8Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int32: Int32Array,
  float32: Float32Array,
  float64: Float64Array,
};
const MOST_CHUNKS = 256;
const MOST_COLOURED = 3e6; // pixels at a time; past that the overview must do

class PackedSource {
  constructor({ name, layers, palette }, packing) {
    Object.assign(this, { name, inputName: name, layers, packing, colours: new Colours(palette), chunks: new Map() });
  }

  async inflate(id, type) {
    const stream = new Blob([fromBase64(document.getElementById(id).textContent)])
      .stream()
      .pipeThrough(new DecompressionStream("deflate"));
    return new ARRAYS[type](await new Response(stream).arrayBuffer());
  }

  async row(plane, y) {
    const {
      type,
      rows,
      shape: [, width, channels],
    } = this.packing[plane];
    const id = `${plane}-${Math.floor(y / rows)}`;
    if (!this.chunks.has(id)) {
      if (this.chunks.size >= MOST_CHUNKS) this.chunks.delete(this.chunks.keys().next().value);
      this.chunks.set(id, this.inflate(id, type));
    }
    const start = (y % rows) * width * channels;
    return (await this.chunks.get(id)).subarray(start, start + width * channels);
  }

  async cells(plane, rows, columns) {
    return picked(
      await Promise.all(rows.map((y) => y >= 0 && this.row(plane, y))),
      columns,
      this.packing[plane].shape[2],
    );
  }

  async picture(number, index, box) {
    if (box.width * box.height > MOST_COLOURED) return null;
    const rows = await Promise.all(range(box.top, box.top + box.height).map((y) => this.row(`values-${number}`, y)));
    return colouredRows(this, number, index, rows, box);
  }

  overview(number, index) {
    return loaded(this.layers[number].pictures[index]);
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
