// The source of a page that is one file: the description as JSON, and each plane in compressed chunks of rows.

const MOST_CHUNKS = 256;
const MOST_COLOURED = 3e6; // pixels at a time; past that the overview must do

class PackedSource {
  constructor({ name, layers, palette }, packing) {
    Object.assign(this, { name, inputName: name, layers, packing, colours: new Colours(palette), chunks: new Map() });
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
      this.chunks.set(id, inflated(document.getElementById(id).textContent, type));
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

async function startNetwork(explorer, description, pinned) {
  const list = new LayerList(explorer);
  const load = async (index) => JSON.parse(document.getElementById(`layer-${index}`).textContent);
  await list.show(description, description.name, load);
  if (!pinned) return;
  const [last, [x, y, channel]] = [description.network.rows.length - 1, pinned];
  const { hop } = await load(last);
  await list.choose(last, 0, { number: 1, x: Math.floor(x / hop), y: Math.floor(y / hop), channel });
}

async function startChain(explorer, description, pinned, packing) {
  await explorer.show(new PackedSource(description, packing));
  if (!pinned) return;
  const [x, y, channel] = pinned;
  explorer.pin(true);
  await explorer.go({ number: description.layers.length - 1, x, y, channel });
}

async function start() {
  const { description, packing, pinned } = JSON.parse(document.getElementById("data").textContent);
  await (description.network ? startNetwork : startChain)(new Explorer(document.body), description, pinned, packing);
  document.body.dataset.ready = "";
}

start();
