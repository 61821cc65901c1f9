// One map on the screen. Its picture, numbers and outlines share one system of coordinates, so none can drift.

const UNIT = 40; // of that system to a cell; browsers draw tiny font sizes badly
const MOST_OUTLINES = 2500;
const READABLE = 25; // pixels of a cell that can hold one number

/** Write a number as short as it must be for a cell. */
function inCell(value) {
  const spellings = [3, 2, 1].map((digits) => brief(value, digits));
  return spellings.find((text) => text.length <= 5) ?? spellings[1].replace(/^(-?)0\./, "$1.");
}

/** A canvas for the picture, under an SVG for the numbers and outlines. `kind` is the SVG's class. */
class Surface {
  constructor(parent, kind, width, height, padding = [0, 0, 0, 0]) {
    const [above, below, left, right] = padding;
    Object.assign(this, { width, height, real: { left: 0, top: 0, width, height } });
    this.whole = { left: -left, top: -above, width: width + left + right, height: height + above + below };
    this.element = add(parent, "div", "surface");
    this.canvas = add(this.element, "canvas");
    this.svg = addShape(this.element, "svg", { class: kind, preserveAspectRatio: "none" });
    if (padding.some(Boolean)) {
      addShape(this.svg, "path", { class: "padding", d: this.traced(this.whole) + this.traced(this.real) });
      addShape(this.svg, "path", { class: "rim", d: this.traced(this.whole) });
    }
    this.numbers = addShape(this.svg, "g", { class: "numbers" });
    this.outlines = addShape(this.svg, "g");
    this.look(this.whole);
  }

  placed(box) {
    return { x: box.left * UNIT, y: box.top * UNIT, width: box.width * UNIT, height: box.height * UNIT };
  }

  /** Return the path around a box. */
  traced(box) {
    const { x, y, width, height } = this.placed(box);
    return `M${x} ${y}h${width}v${height}h${-width}z`;
  }

  /** Show this box of cells. */
  look(box) {
    this.view = box;
    this.svg.setAttribute("viewBox", Object.values(this.placed(box)).join(" "));
  }

  resize(width, height) {
    Object.assign(this.element.style, { width: `${width}px`, height: `${height}px` });
    this.size = [width, height].map((side) => Math.max(Math.round(side * devicePixelRatio), 1));
    this.cellSide = Math.min(width / this.view.width, height / this.view.height);
  }

  /** Draw the `overview` of the whole, and over it the `detail` of a box. Either may be missing. */
  paint() {
    const state = [this.overview, this.detail, this.view, this.size];
    if (!this.size || state.every((each, index) => each === this.painted?.[index])) return;
    this.painted = state;
    // A whole small map needs one pixel for each cell. The browser enlarges it, which is much faster than drawing.
    const { canvas, view } = this;
    const isBare = this.overview instanceof ImageData && view === this.whole && this.cellSide >= 1;
    const [width, height] = isBare ? [view.width, view.height] : this.size;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const context = canvas.getContext("2d");
    if (isBare) return context.putImageData(this.overview, -view.left, -view.top);
    context.clearRect(0, 0, width, height);
    this.overview = drawable(this.overview);
    for (const { image, box } of [{ image: this.overview, box: this.real }, this.detail ?? {}].filter(
      (each) => each.image,
    )) {
      // Only the image's pixels that are in view: where they start, how many they are, and the same on the canvas.
      const [[x, across, left, wide], [y, down, top, high]] = [
        ["left", "width", width],
        ["top", "height", height],
      ].map(([start, length, side]) => {
        const [perCell, perPixel] = [image[length] / box[length], side / view[length]];
        const first = clamp(Math.floor((view[start] - box[start]) * perCell), 0, image[length]);
        const count = clamp(Math.ceil((view[start] + view[length] - box[start]) * perCell), 0, image[length]) - first;
        return [first, count, (box[start] + first / perCell - view[start]) * perPixel, (count / perCell) * perPixel];
      });
      // Cells stay sharp squares, unless they are smaller than the screen's pixels.
      Object.assign(context, {
        imageSmoothingEnabled: width < 0.99 * view.width,
        imageSmoothingQuality: wide < across / 2 ? "high" : "low",
      });
      if (across && down) context.drawImage(image, x, y, across, down, left, top, wide, high);
    }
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
    rows.forEach((y, row) =>
      columns.forEach((x, column) => {
        const { values, colour } = cellAt(row, column);
        const texts = values.map(inCell);
        const size = Math.min(
          (0.78 * UNIT) / texts.length,
          0.5 * UNIT,
          (1.5 * UNIT) / Math.max(...texts.map((text) => text.length)),
        );
        texts.forEach((text, line) => {
          const place = { x: (x + 0.5) * UNIT, y: (y + 0.5) * UNIT + (line - (texts.length - 1) / 2 + 0.35) * size };
          addShape(this.numbers, "text", {
            ...place,
            "font-size": size,
            ...(colour ? { fill: inkOn(colour) } : { class: "padded" }),
          }).textContent = text;
        });
        lines += this.traced({ left: x, top: y, width: 1, height: 1 });
      }),
    );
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
    const boxes = rows.flatMap(([top, bottom]) =>
      columns.map(([left, right]) => ({ left, top, width: right - left, height: bottom - top })),
    );
    halo.setAttribute("d", boxes.map((box) => this.traced(box)).join(""));
    for (const box of boxes) addShape(group, "rect", this.placed(box));
  }
}

/** A tile of a layer, with the padding of the step that reads it. */
class MapSurface extends Surface {
  constructor(parent, source, number, index, kind = "map") {
    const layer = source.layers[number];
    super(parent, kind, layer.width, layer.height, layer.padding);
    Object.assign(this, { source, number, index, turn: 0 });
  }

  get layer() {
    return this.source.layers[this.number];
  }

  get tile() {
    return this.layer.tiles[this.index];
  }

  /** Fetch the whole picture, unless a newer source has come by the time it arrives. */
  async loadOverview() {
    const { source } = this;
    const image = await source.overview(this.number, this.index);
    if (source === this.source) Object.assign(this, { overview: image, overviewOf: this.identity });
  }

  /** The cells in view, padding included. */
  get visible() {
    const run = (start, length) =>
      range(
        Math.max(Math.floor(this.view[start]), this.whole[start]),
        Math.min(Math.ceil(this.view[start] + this.view[length]), this.whole[start] + this.whole[length]),
      );
    return [run("top", "height"), run("left", "width")];
  }

  /** Draw the cells in view as finely as the screen can, with their numbers. */
  async sharpen() {
    const { source, view, layer } = this;
    const [rows, columns] = this.visible.map((cells, axis) =>
      cells.filter((cell) => cell >= 0 && cell < [layer.height, layer.width][axis]),
    );
    const box = { left: columns[0], top: rows[0], width: columns.length, height: rows.length };
    const zoom = this.cellSide * devicePixelRatio;
    const suffices =
      !rows.length || !columns.length || (layer.atHand && (layer.overview === 1 || zoom <= layer.overview));
    const [image] = await Promise.all([
      suffices ? null : source.picture(this.number, this.index, box, zoom),
      layer.atHand && this.overviewOf !== this.identity && this.loadOverview(),
      this.writeNumbers(),
    ]);
    if (source !== this.source) return;
    if (view === this.view || this.detailOf !== this.identity)
      Object.assign(this, { detail: { image: drawable(image), box }, detailOf: this.identity });
    if (this.overviewOf !== this.identity) this.overview = null; // other numbers must not show around the new ones
    this.paint();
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
    const [ys, xs] = reader?.slides
      ? [rows.map((y) => pixelOf(reader.rows, y)), columns.map((x) => pixelOf(reader.columns, x))]
      : [rows, columns];
    const values = await source.cells(`values-${this.number}`, ys, xs);
    if (turn !== this.turn) return;
    this.write(rows, columns, (row, column) => {
      const at = (row * xs.length + column) * layer.names.length + tile.first;
      const own = Array.from(values.subarray(at, at + tile.channels));
      const real = rows[row] === ys[row] && columns[column] === xs[column] && Math.min(ys[row], xs[column]) >= 0;
      return real
        ? { values: own, colour: source.colours.ofPixel(values, at, layer, tile) }
        : { values: reader.pools ? [] : own };
    });
  }

  /** Outline the cell at a place, or the pixels that it uses here. */
  mark(place, uses) {
    this.outlines.replaceChildren();
    const holds = (channel) =>
      channel === null || (this.tile.first <= channel && channel < this.tile.first + this.tile.channels);
    if (place?.number === this.number && holds(place.channel))
      this.outline([[place.y, place.y + 1]], [[place.x, place.x + 1]], "pointed");
    const use = uses.find((each) => each.number === this.number);
    if (!use || !holds(use.channel)) return;
    const reachesOut = (runs, length) => runs.length && (runs[0][0] < 0 || runs.at(-1)[1] > length);
    if (use.cells && (reachesOut(use.cells.rows, this.height) || reachesOut(use.cells.columns, this.width))) {
      const within = (runs, start, length) =>
        merged(runs.map((run) => run.map((end) => clamp(end, start, start + length))));
      const { top, height, left, width } = this.whole;
      this.outline(within(use.cells.rows, top, height), within(use.cells.columns, left, width), "window");
    }
    this.outline(use.rows, use.columns, "source");
  }
}
