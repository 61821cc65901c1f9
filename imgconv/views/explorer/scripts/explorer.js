// The explorer. It draws from a source alone, which has:
//   name, layers and colours            the description that imgconv made
//   inputName                           what tells one input from another
//   cells(plane, rows, columns)         a promise of the numbers there, channel by channel; 0 where an index is -1
//   picture(number, index, box, zoom)   a promise of an image of that part of a map, or of null if it is too much
//   overview(number, index)             a promise of an image of a whole map; quick if its layer is `atHand`
//   fit(main, sections)                 if it has one: its own way to size the layers
// A place is a cell: { number, x, y, channel }, where `number` counts the layers from 0 for the input.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const HINT =
  "Point at a cell to see how it was worked out. A click or a tap pins it, and a double click opens its map.";
const KEYS = "Tab: next layer. Arrows: next cell, with Shift by ten. Page Down: next map. Enter: open. Esc: back.";

/** Sum up all that decides how the layers are laid out. */
function shapeOf({ layers }) {
  return JSON.stringify(
    layers.map((layer) => [
      layer.size,
      layer.kind,
      layer.heading,
      layer.padding,
      layer.tiles.map((tile) => tile.label),
      layer.scales.length,
      layer.step?.sums?.shape,
      layer.step?.sums?.combine,
    ]),
  );
}

class Explorer {
  constructor(parent) {
    this.element = add(parent, "div", "explorer");
    const header = add(this.element, "header");
    this.heading = add(header, "h1");
    add(header, "span", "facts keys", KEYS);
    this.main = Object.assign(add(this.element, "main"), { tabIndex: -1 }); // else what scrolls is a stop for Tab
    const panel = (this.panel = add(this.element, "aside"));
    this.thumbnail = add(panel, "div", "thumbnail");
    const top = add(panel, "div", "top");
    this.readout = Object.assign(add(top, "p"), { id: "readout", role: "status" });
    const buttons = add(top, "div", "buttons");
    this.unpin = addButton(buttons, "Unpin", () => this.pin(false));
    this.enlarge = addButton(buttons, "Open large", () => this.open(this.place));
    this.unpin.tabIndex = this.enlarge.tabIndex = -1; // Esc and Enter do the same, and Tab moves by layer
    this.working = add(panel, "div", "working");
    this.turn = 0;
    this.sections = [];
    this.pin(false);
    this.element.addEventListener("keydown", (event) => this.press(event));
    // The browser's zoom changes the window's size too. Fitting the layers to that would undo the zoom.
    const density = devicePixelRatio;
    addEventListener("resize", () => (this.viewer || devicePixelRatio === density) && this.resized());
  }

  /** Draw from a source. If it follows another, the trace and the view stay where they can.
   * `enlarged` opens the result beside the input, in place of all layers. */
  async show(source, enlarged = false) {
    const [old, shape] = [this.source, shapeOf(source)];
    this.source = source;
    this.heading.textContent = source.name;
    if (shape !== this.shape) {
      this.main.replaceChildren();
      this.sections = source.layers.map((layer, number) => this.addSection(layer, number));
      [this.shape, this.fitted] = [shape, false];
    }
    // What was in the last layer stays in the last layer.
    const kept = (number) => (number === old.layers.length - 1 ? source.layers.length - 1 : number);
    const place = this.place && { ...this.place, number: kept(this.place.number), term: undefined };
    const layer = source.layers[place?.number];
    const fits = layer && place.x < layer.width && place.y < layer.height && place.channel < layer.names.length;
    if (!fits) this.pin(false);
    this.place = fits ? place : null;
    if (this.viewer) {
      const [number, index] = [kept(this.viewer.map.number), this.viewer.map.index];
      if (source.layers[number]?.tiles[index])
        return Promise.all([this.viewer.show(source, number, index), this.point(this.place)]);
      this.removeViewer();
    }
    await (enlarged
      ? Promise.all([this.enlargeMap(source.layers.length - 1, 0, true), this.point(this.place)])
      : this.drawLayers());
  }

  async drawLayers() {
    const { source, sections } = this;
    for (const section of sections) {
      const layer = source.layers[section.number];
      section.element.ariaLabel = titleOf(layer);
      section.heading.replaceChildren();
      add(
        section.heading,
        "h2",
        "",
        layer.heading ?? `${section.number ? `${section.number}. ` : ""}${titleOf(layer)}`,
      );
      if (layer.tools) section.heading.append(layer.tools);
      add(
        add(section.heading, "p", "facts", layer.tools ? `${layer.step.operation} · ${layer.size}` : layer.size),
        "span",
        "more",
        (layer.step?.formulas ?? []).map((formula) => ` · ${formula}`).join(""),
      );
    }
    const drawn = sections.map((section) => section.refresh(source));
    await Promise.all(drawn.filter((_, number) => !sections[number].maps)); // bars have no size until they are drawn
    if (source !== this.source) return;
    if (!this.fitted) (source.fit ?? fitSections)(this.main, sections);
    this.fitted = true;
    await Promise.all([
      ...sections.map((section) => drawn[section.number].then(() => section.finish())),
      this.point(this.place),
    ]);
  }

  resized() {
    this.fitted = false;
    if (this.viewer) this.viewer.look();
    else if (this.source) this.drawLayers();
  }

  addSection(layer, number) {
    const element = Object.assign(add(this.main, "section"), { tabIndex: 0, role: "application" });
    const heading = add(element, "div", "heading");
    const section = new (layer.kind === "picture" ? MapsSection : BarsSection)(
      element,
      this.source,
      number,
      (...given) => this.listen(...given),
    );
    element.addEventListener("focus", () => {
      // A pointer that gave the focus picks its own cell.
      if (element.matches(":focus-visible") && this.place?.number !== number) this.go(section.start);
    });
    return Object.assign(section, { element, heading });
  }

  /** Make an element answer to pointers. `placeOf(event)` gives the cell under one, or null. */
  listen(element, placeOf) {
    const placed = (event) => {
      const place = placeOf(event);
      return place && this.inSameTile(place) ? { ...place, channel: this.place.channel } : place;
    };
    const isCurrent = (place) => ["number", "x", "y", "channel"].every((name) => place[name] === this.place?.[name]);
    let pressed = null; // a click's own position is rounded to whole pixels, and for a tap it may be moved
    element.addEventListener("pointerdown", (event) => (pressed = event));
    element.addEventListener("pointermove", (event) => {
      const place = event.pointerType === "touch" || this.pinned ? null : placed(event);
      if (place && !isCurrent(place)) this.point(place);
    });
    element.addEventListener("click", (event) => {
      const place = placed(pressed ?? event);
      if (!place) return;
      this.pin(event.detail > 1 || !(this.pinned && isCurrent(place)));
      this.point(place);
    });
    element.addEventListener("dblclick", () => (this.viewer ? this.viewer.zoomBy(4) : this.open(this.place)));
  }

  inSameTile(place) {
    const section = this.sections[place.number];
    return (
      this.place?.number === place.number && section.maps && section.indexOf(place) === section.indexOf(this.place)
    );
  }

  pin(pinned) {
    this.pinned = pinned;
    this.unpin.hidden = !pinned;
  }

  /** Trace a cell, and show its arithmetic. An answer that comes after a newer one is dropped. */
  async point(place) {
    const turn = ++this.turn;
    this.place = place;
    const [working, readout] = [document.createElement("div"), document.createElement("p")];
    let uses = [];
    if (place) {
      const { source } = this;
      const values = await source.cells(`values-${place.number}`, [place.y], [place.x]);
      if (turn !== this.turn) return;
      uses = await traceBack(source, place);
      await new Working(working, source, (changes) => this.point({ ...place, term: undefined, ...changes })).draw(
        place,
        values,
      );
      this.writeReadout(readout, source.layers[place.number], place, values, uses);
    }
    if (turn !== this.turn) return;
    this.readout.replaceChildren(...(place ? readout.childNodes : [HINT]));
    this.working.replaceChildren(...working.childNodes);
    this.enlarge.hidden = !place || Boolean(this.viewer) || !this.sections[place.number].maps;
    for (const view of this.viewer ? [this.viewer] : this.sections) view.mark(place, uses);
    this.drawThumbnail(place, uses);
    for (const shrink of place ? [1, 0.86, 0.72, 0.6] : []) {
      this.panel.style.setProperty("--shrink", shrink);
      if (this.panel.scrollHeight <= this.panel.clientHeight) break;
    }
  }

  writeReadout(readout, layer, place, values, uses) {
    const tile = layer.tiles.find((each) => each.first + each.channels > place.channel);
    if (tile) {
      const shown = range(tile.first, tile.first + tile.channels).map(
        (channel) =>
          `${tile.channels > 1 ? `${layer.names[channel].replace(`${tile.label} `, "")} ` : ""}${brief(values[channel])}`,
      );
      add(
        readout,
        "b",
        "",
        `${titleOf(layer)}${tile.label ? ` [${tile.label}]` : ""} at ${place.x * (layer.hop ?? 1)},${place.y * (layer.hop ?? 1)} = ${shown.join(", ")}`,
      );
    } else
      add(
        readout,
        "b",
        "",
        `${titleOf(layer)} [${scoreName(layer, place.x * layer.names.length + place.channel)}] = ${brief(values[place.channel])}`,
      );
    if (uses.length) readout.append(`, ${originOf(uses.at(-1))}`);
  }

  /** Where the traced input may be out of sight, show it beside the readout. */
  drawThumbnail(place, uses) {
    this.thumbnail.replaceChildren();
    const number = uses.at(-1)?.number;
    const tile = this.source.layers[number]?.tiles[0];
    if (!tile || !(this.viewer || this.main.scrollHeight > this.main.clientHeight)) return;
    const map = new MapSurface(this.thumbnail, this.source, number, 0, "traced");
    map.loadOverview().then(() => map.paint());
    const zoom = Math.min(96 / map.whole.width, 64 / map.whole.height);
    map.resize(Math.max(map.whole.width * zoom, 8), Math.max(map.whole.height * zoom, 8));
    map.mark(place, [{ ...uses.at(-1), channel: null }]);
  }

  /** Move to a cell by the keyboard. */
  async go(place) {
    if (this.viewer && !this.inSameTile(place)) this.open(place);
    await this.point({ ...place, term: undefined });
    if (this.viewer) this.viewer.reveal(place);
    else this.sections[place.number].elementOf(place).scrollIntoView({ block: "nearest" });
  }

  /** Open the map of a place, and trace that place. */
  open(place) {
    const section = this.sections[place?.number];
    if (!section?.maps) return;
    this.enlargeMap(place.number, section.indexOf(place));
    this.viewer.stage.focus();
    this.pin(false);
    this.point(place);
  }

  enlargeMap(number, index, compares) {
    this.main.hidden = true;
    this.viewer ??= new Viewer(
      this.element,
      (...given) => this.listen(...given),
      () => this.close(),
    );
    this.viewer.compares = compares ?? this.viewer.compares;
    return this.viewer.show(this.source, number, index);
  }

  removeViewer() {
    clearTimeout(this.viewer?.resting);
    this.viewer?.element.remove();
    this.viewer = null;
    this.main.hidden = false;
  }

  close() {
    const { number } = this.viewer.map;
    this.removeViewer();
    this.sections[this.place?.number ?? number].element.focus();
    return this.drawLayers();
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, textarea, select")) return;
    const { key, shiftKey } = event;
    const focused = this.sections.find((section) => section.element === event.target);
    const start = (focused ?? this.sections[this.viewer?.map.number])?.start;
    const place = start && start.number !== this.place?.number ? start : this.place;
    const section = this.sections[place?.number];
    if (key === "Escape") return this.viewer ? this.close() : this.pin(false);
    if (!section) return;
    if (key in ARROWS)
      this.go(section.moved(place, ...ARROWS[key].map((way) => way * (shiftKey ? 10 : 1)), Boolean(this.viewer)));
    else if (key === "PageDown" || key === "PageUp") this.go(section.turned(place, key === "PageDown" ? 1 : -1));
    else if (key === "Enter" && focused) this.open(place);
    else if (key === " " && !event.target.matches("button")) this.pin(!this.pinned);
    else if (this.viewer && ["+", "=", "-"].includes(key)) this.viewer.zoomBy(key === "-" ? 1 / 2 : 2);
    else return;
    event.preventDefault();
  }
}
