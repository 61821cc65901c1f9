// One map on the screen. Its picture, numbers and outlines share one system of coordinates, so none can drift.

const UNIT = 40; // of that system to a cell; browsers draw tiny font sizes badly
const MOST_OUTLINES = 2500;
const READABLE = 25; // pixels of a cell that can hold one number

/** Write a number as short as it must be for a cell. */
function inCell(value) {
  const spellings = [3, 2, 1].map((digits) => brief(value, digits));
  return spellings.find((text) => text.length <= 5) ?? spellings[1].replace(/^(-?)0\./, "$1.");
}

class Surface {
  constructor(parent, width, height, padding = [0, 0, 0, 0]) {
    const [above, below, left, right] = padding;
    Object.assign(this, { width, height });
    this.whole = { left: -left, top: -above, width: width + left + right, height: height + above + below };
    this.element = addShape(parent, "svg", { class: "map", preserveAspectRatio: "none" });
    if (padding.some(Boolean)) addShape(this.element, "rect", { class: "padding", ...this.placed(this.whole) });
    this.overview = this.addPicture();
    this.detail = this.addPicture();
    this.numbers = addShape(this.element, "g", { class: "numbers" });
    this.outlines = addShape(this.element, "g");
    this.look(this.whole);
  }

  placed(box) {
    return { x: box.left * UNIT, y: box.top * UNIT, width: box.width * UNIT, height: box.height * UNIT };
  }

  addPicture() {
    return addShape(this.element, "image", { preserveAspectRatio: "none" });
  }

  showPicture(image, address, box) {
    for (const [name, value] of Object.entries({ href: address, ...this.placed(box) })) image.setAttribute(name, value);
  }

  showOverview(address) {
    this.showPicture(this.overview, address, { left: 0, top: 0, width: this.width, height: this.height });
  }

  /** Show this box of cells. */
  look(box) {
    this.view = box;
    this.element.setAttribute("viewBox", Object.values(this.placed(box)).join(" "));
  }

  resize(width, height) {
    Object.assign(this.element.style, { width: `${width}px`, height: `${height}px` });
    this.cellSide = Math.min(width / this.view.width, height / this.view.height);
    this.element.classList.toggle("smooth", this.cellSide < 1); // else shrinking would drop whole pixels
  }

  /** Return where an event lies, in cells and fractions of them. */
  positionOf(event) {
    const box = this.element.getBoundingClientRect();
    return [
      this.view.left + ((event.clientX - box.left) / box.width) * this.view.width,
      this.view.top + ((event.clientY - box.top) / box.height) * this.view.height,
    ];
  }

  /** Return the cell under an event; the nearest real one, for padding. */
  cellOf(event) {
    const [x, y] = this.positionOf(event).map(Math.floor);
    return { x: clamp(x, 0, this.width - 1), y: clamp(y, 0, this.height - 1) };
  }

  /** Write numbers into cells. `cellAt(row, column)` gives a cell's values and its colour, which padding lacks. */
  write(rows, columns, cellAt) {
    this.numbers.replaceChildren();
    let lines = "";
    rows.forEach((y, row) => columns.forEach((x, column) => {
      const { values, colour } = cellAt(row, column);
      const texts = values.map(inCell);
      const size = Math.min((0.78 * UNIT) / texts.length, 0.5 * UNIT, (1.5 * UNIT) / Math.max(...texts.map((text) => text.length)));
      texts.forEach((text, line) => {
        const place = { x: (x + 0.5) * UNIT, y: (y + 0.5) * UNIT + (line - (texts.length - 1) / 2 + 0.35) * size };
        addShape(this.numbers, "text", { ...place, "font-size": size, ...(colour ? { fill: inkOn(colour) } : { class: "padded" }) }).textContent = text;
      });
      lines += `M${x * UNIT} ${y * UNIT}h${UNIT}v${UNIT}h${-UNIT}z`;
    }));
    addShape(this.numbers, "path", { d: lines, class: "rules" });
  }

  /** Draw a line around each block of cells in these runs. */
  outline(rows, columns, kind) {
    if (!rows.length || !columns.length) return;
    const hull = (runs) => [[runs[0][0], runs.at(-1)[1]]];
    if (rows.length * columns.length > MOST_OUTLINES) [rows, columns] = [hull(rows), hull(columns)];
    const tiny = Math.max(lengthOf(hull(rows)), lengthOf(hull(columns))) * this.cellSide < 2.5;
    const group = addShape(this.outlines, "g", { class: `outline ${kind}${tiny ? " tiny" : ""}` });
    const halo = addShape(group, "path", { class: "halo" });
    const boxes = rows.flatMap(([top, bottom]) => columns.map(([left, right]) => this.placed({ left, top, width: right - left, height: bottom - top })));
    halo.setAttribute("d", boxes.map((box) => `M${box.x} ${box.y}h${box.width}v${box.height}h${-box.width}z`).join(""));
    for (const box of boxes) addShape(group, "rect", box);
  }
}

/** A tile of a layer, with the padding of the step that reads it. */
class MapSurface extends Surface {
  constructor(parent, source, number, index) {
    const layer = source.layers[number];
    super(parent, layer.width, layer.height, layer.padding);
    Object.assign(this, { source, number, index, turn: 0 });
  }

  get layer() {
    return this.source.layers[this.number];
  }

  get tile() {
    return this.layer.tiles[this.index];
  }

  /** Show the whole picture, unless a newer source has come by the time it arrives. */
  async loadOverview() {
    const { source } = this;
    const address = this.tile.picture ?? (await source.overview(this.number, this.index));
    if (source !== this.source) return;
    this.showOverview(address);
    this.overviewOf = this.identity;
  }

  /** The cells in view, padding included. */
  get visible() {
    const run = (start, length) => range(
      Math.max(Math.floor(this.view[start]), this.whole[start]),
      Math.min(Math.ceil(this.view[start] + this.view[length]), this.whole[start] + this.whole[length]),
    );
    return [run("top", "height"), run("left", "width")];
  }

  /** Draw the cells in view as finely as the screen can, with their numbers. */
  async sharpen() {
    const { source, view, layer, tile } = this;
    const [rows, columns] = this.visible.map((cells, axis) => cells.filter((cell) => cell >= 0 && cell < [layer.height, layer.width][axis]));
    const box = { left: columns[0], top: rows[0], width: columns.length, height: rows.length };
    const zoom = this.cellSide * devicePixelRatio;
    const suffices = !rows.length || !columns.length || (tile.picture && (layer.overview === 1 || zoom <= layer.overview));
    const [address] = await Promise.all([suffices ? null : source.picture(this.number, this.index, box, zoom), this.writeNumbers()]);
    if (source !== this.source || view !== this.view) return;
    if (address) this.showPicture(this.detail, address, box);
    else this.detail.removeAttribute("href");
    // An overview of other numbers must not show around the new ones.
    if (tile.picture) this.showOverview(tile.picture);
    else if (this.overviewOf !== this.identity) this.overview.removeAttribute("href");
  }

  /** What tells this map's numbers from those that it showed before. */
  get identity() {
    return this.number ? this.tile : this.source.inputName;
  }

  /** Write the numbers that are in view, if the cells are large enough for them. */
  async writeNumbers() {
    const { layer, tile, source } = this;
    const turn = ++this.turn;
    if (this.cellSide < READABLE + 8 * (tile.channels - 1)) return this.numbers.replaceChildren();
    const reader = source.layers[this.number + 1]?.step;
    const [rows, columns] = this.visible;
    const [ys, xs] = reader?.slides ? [rows.map((y) => pixelOf(reader.rows, y)), columns.map((x) => pixelOf(reader.columns, x))] : [rows, columns];
    const values = await source.cells(`values-${this.number}`, ys, xs);
    if (turn !== this.turn) return;
    this.write(rows, columns, (row, column) => {
      const at = (row * xs.length + column) * layer.names.length + tile.first;
      const own = Array.from(values.subarray(at, at + tile.channels));
      const real = rows[row] === ys[row] && columns[column] === xs[column] && Math.min(ys[row], xs[column]) >= 0;
      return real ? { values: own, colour: source.colours.ofPixel(values, at, layer, tile) } : { values: reader.pools ? [] : own };
    });
  }

  /** Outline the cell at a place, or the pixels that it uses here. */
  mark(place, uses) {
    this.outlines.replaceChildren();
    const holds = (channel) => channel === null || (this.tile.first <= channel && channel < this.tile.first + this.tile.channels);
    if (place?.number === this.number && holds(place.channel)) this.outline([[place.y, place.y + 1]], [[place.x, place.x + 1]], "pointed");
    const use = uses.find((each) => each.number === this.number);
    if (!use || !holds(use.channel)) return;
    const reachesOut = (runs, length) => runs.length && (runs[0][0] < 0 || runs.at(-1)[1] > length);
    if (use.cells && (reachesOut(use.cells.rows, this.height) || reachesOut(use.cells.columns, this.width))) {
      const within = (runs, start, length) => merged(runs.map((run) => run.map((end) => clamp(end, start, start + length))));
      const { top, height, left, width } = this.whole;
      this.outline(within(use.cells.rows, top, height), within(use.cells.columns, left, width), "window");
    }
    this.outline(use.rows, use.columns, "source");
  }
}
