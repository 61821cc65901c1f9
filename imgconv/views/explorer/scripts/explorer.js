// The explorer. It draws from a source alone, which has:
//   name, layers and colours      the description that imgconv made
//   cells(plane, rows, columns)   a promise of the numbers there, channel by channel; 0 where an index is -1
//   picture(number, tile, box)    a promise of the address of that part of a map
// A place is a cell: { number, x, y, channel }, where `number` counts the layers from 0 for the input.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const HINT = "Point at a cell to see how it was worked out. A click or a tap pins it, and a double click opens its map.";
const KEYS = "Tab: next layer. Arrows: next cell, with Shift by ten. Page Down: next map. Enter: open. Esc: back.";

class Explorer {
  constructor(parent) {
    this.element = add(parent, "div", "explorer");
    const header = add(this.element, "header");
    this.heading = add(header, "h1");
    add(header, "span", "facts keys", KEYS);
    this.main = add(this.element, "main");
    const panel = add(this.element, "aside");
    this.thumbnail = add(panel, "div", "thumbnail");
    const top = add(panel, "div", "top");
    this.readout = Object.assign(add(top, "p"), { id: "readout", role: "status" });
    const buttons = add(top, "div", "buttons");
    this.unpin = addButton(buttons, "Unpin", () => this.pin(false));
    this.enlarge = addButton(buttons, "Open large", () => this.open(this.place));
    this.unpin.tabIndex = this.enlarge.tabIndex = -1; // Esc and Enter do the same, and Tab moves by layer
    this.working = add(panel, "div", "working");
    this.turn = 0;
    this.element.addEventListener("keydown", (event) => this.press(event));
    // The browser's zoom changes the window's size too. Fitting the layers to that would undo the zoom.
    const density = devicePixelRatio;
    addEventListener("resize", () => (this.viewer ? this.viewer.look() : devicePixelRatio === density && this.fit()));
  }

  async show(source) {
    this.source = source;
    this.heading.textContent = source.name;
    this.main.replaceChildren();
    this.sections = source.layers.map((layer, number) => this.addSection(layer, number));
    await Promise.all(this.sections.map((section) => section.ready));
    this.pin(false);
    await this.point(null);
    await this.fit();
  }

  addSection(layer, number) {
    const element = Object.assign(add(this.main, "section"), { tabIndex: 0, role: "application", ariaLabel: titleOf(layer) });
    const heading = add(element, "div", "heading");
    add(heading, "h2", "", number ? `${number}. ${titleOf(layer)}` : titleOf(layer));
    add(add(heading, "p", "facts", layer.size), "span", "more", (layer.step?.formulas ?? []).map((formula) => ` · ${formula}`).join(""));
    const section = new (layer.kind === "picture" ? MapsSection : BarsSection)(element, this.source, number, (...given) => this.listen(...given));
    element.addEventListener("focus", () => {
      // A pointer that gave the focus picks its own cell.
      if (element.matches(":focus-visible") && this.place?.number !== number) this.go(section.start);
    });
    return Object.assign(section, { element });
  }

  fit() {
    return fitSections(this.main, this.sections);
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
    return this.place?.number === place.number && section.maps && section.indexOf(place) === section.indexOf(this.place);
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
      const values = await this.source.cells(`values-${place.number}`, [place.y], [place.x]);
      uses = await traceBack(this.source, place);
      await new Working(working, this.source, (changes) => this.point({ ...place, term: undefined, ...changes })).draw(place, values);
      this.writeReadout(readout, place, values, uses);
    }
    if (turn !== this.turn) return;
    this.readout.replaceChildren(...(place ? readout.childNodes : [HINT]));
    this.working.replaceChildren(...working.childNodes);
    this.enlarge.hidden = !place || Boolean(this.viewer) || !this.sections[place.number].maps;
    for (const view of [...this.sections, this.viewer]) view?.mark(place, uses);
    this.drawThumbnail(place, uses);
  }

  writeReadout(readout, place, values, uses) {
    const layer = this.source.layers[place.number];
    const tile = layer.tiles[this.sections[place.number].indexOf(place)];
    if (tile) {
      const shown = range(tile.first, tile.first + tile.channels).map((channel) => (
        `${tile.channels > 1 ? `${layer.names[channel].replace(`${tile.label} `, "")} ` : ""}${brief(values[channel])}`
      ));
      add(readout, "b", "", `${titleOf(layer)}${tile.label ? ` [${tile.label}]` : ""} at ${place.x},${place.y} = ${shown.join(", ")}`);
    } else add(readout, "b", "", `${titleOf(layer)} [${place.x * layer.names.length + place.channel}] = ${brief(values[place.channel])}`);
    if (uses.length) readout.append(`, ${originOf(uses.at(-1))}`);
  }

  /** Where the traced input may be out of sight, show it beside the readout. */
  drawThumbnail(place, uses) {
    this.thumbnail.replaceChildren();
    const number = uses.at(-1)?.number;
    const tile = this.source.layers[number]?.tiles[0];
    if (!tile || !(this.viewer || this.main.scrollHeight > this.main.clientHeight)) return;
    const map = new MapSurface(this.thumbnail, this.source, number, tile);
    const zoom = Math.min(96 / map.whole.width, 64 / map.whole.height);
    map.element.setAttribute("class", "traced");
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

  open(place) {
    const section = this.sections[place?.number];
    if (!section?.maps) return;
    this.viewer?.element.remove();
    this.main.hidden = true;
    this.viewer = new Viewer(this.element, this.source, place.number, section.layer.tiles[section.indexOf(place)], (...given) => this.listen(...given), () => this.close());
    this.viewer.stage.focus();
    this.pin(false);
    this.point(place);
  }

  async close() {
    this.viewer.element.remove();
    this.viewer = null;
    this.main.hidden = false;
    this.sections[this.place.number].element.focus();
    await this.fit();
    await this.point(this.place);
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, textarea, select")) return;
    const { key, shiftKey } = event;
    const focused = this.sections.find((section) => section.element === event.target);
    const place = focused && focused.number !== this.place?.number ? focused.start : this.place;
    const section = this.sections[place?.number];
    if (key === "Escape") return this.viewer ? this.close() : this.pin(false);
    if (!section) return;
    if (key in ARROWS) this.go(section.moved(place, ...ARROWS[key].map((way) => way * (shiftKey ? 10 : 1)), Boolean(this.viewer)));
    else if (key === "PageDown" || key === "PageUp") this.go(section.turned(place, key === "PageDown" ? 1 : -1));
    else if (key === "Enter" && focused) this.open(place);
    else if (key === " " && !event.target.matches("button")) this.pin(!this.pinned);
    else if (this.viewer && ["+", "=", "-"].includes(key)) this.viewer.zoomBy(key === "-" ? 1 / 2 : 2);
    else return;
    event.preventDefault();
  }
}
