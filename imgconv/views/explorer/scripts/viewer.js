// One map, large. It zooms and pans down to single pixels and their numbers.

const LARGEST_CELL = 160;
const DRAG = 5; // pixels that a pointer may slip in a click

/** The line between the input, on its left, and the result. */
function addDivider(stage) {
  const divider = Object.assign(add(stage, "div", "divider"), {
    tabIndex: 0,
    role: "slider",
    ariaLabel: "Before and after",
  });
  add(divider, "span", "", "before  ↔  after  ");
  const move = (percent) => stage.style.setProperty("--divider", `${(divider.ariaValueNow = clamp(percent, 0, 100))}%`);
  divider.addEventListener("pointerdown", (event) => divider.setPointerCapture(event.pointerId));
  divider.addEventListener("pointermove", (event) => {
    if (divider.hasPointerCapture(event.pointerId))
      move((100 * (event.clientX - stage.getBoundingClientRect().left)) / stage.clientWidth);
  });
  divider.addEventListener("keydown", (event) => {
    const way = { ArrowLeft: -5, ArrowRight: 5 }[event.key];
    if (!way) return;
    move(Number(divider.ariaValueNow) + way);
    event.stopPropagation();
  });
  for (const type of ["pointerdown", "pointermove", "click", "dblclick"])
    divider.addEventListener(type, (event) => event.stopPropagation());
  move(50);
  return divider;
}

class Viewer {
  /** `listen(element, placeOf)` makes it answer to pointers, and `close()` goes back to the layers. */
  constructor(parent, listen, close) {
    this.element = add(parent, "div", "viewer");
    this.pointers = new Map();
    const bar = add(this.element, "div", "tools");
    addButton(bar, "← All layers", close);
    [this.heading, this.channels, this.key] = [add(bar, "h2"), add(bar, "span", "facts"), add(bar, "div")];
    this.comparer = addButton(bar, "Compare", () => this.compare(!this.compares));
    addButton(bar, "−", () => this.zoomBy(1 / 2), "Zoom out");
    addButton(bar, "+", () => this.zoomBy(2), "Zoom in");
    addButton(bar, "Whole", () => this.showWhole());
    addButton(bar, "100%", () => this.zoomBy(1 / devicePixelRatio / this.zoom));
    addButton(bar, "Numbers", () => this.zoomBy(64 / this.zoom));
    this.stage = Object.assign(add(this.element, "div", "stage"), { tabIndex: 0 });
    this.divider = addDivider(this.stage);
    listen(this.stage, (event) =>
      this.dragged ? null : { number: this.map.number, channel: this.map.tile.first, ...this.map.cellOf(event) },
    );
    this.followGestures();
  }

  /** Show a map. The picture on the screen stays until the new one is there, and so does the view where it can. */
  async show(source, number, index) {
    const [layer, old, before] = [source.layers[number], this.map, this.before];
    const sameShape =
      old &&
      `${[old.layer.size, old.layer.padding, old.layer.place]}` === `${[layer.size, layer.padding, layer.place]}`;
    const wasWhole = !old || this.zoom <= this.leastZoom;
    const middle = old && [this.x / old.width, this.y / old.height];
    this.map = sameShape
      ? Object.assign(old, { source, number, index })
      : new MapSurface(this.stage, source, number, index);
    this.showBefore(source);
    if (!sameShape) this.stage.prepend(this.map.element);
    const { tile } = this.map;
    this.heading.textContent = `${titleOf(layer)}${tile.label ? `, ${tile.label}` : ""}`;
    this.channels.textContent =
      tile.channels > 1
        ? `Each cell from the top: ${layer.names.slice(tile.first, tile.first + tile.channels).join(", ")}`
        : "";
    this.key.replaceChildren();
    addKey(this.key, layer.scales[tile.scale], source.colours);
    if (!sameShape && old) this.stage.prepend(old.element);
    if (wasWhole && !sameShape) this.showWhole();
    else if (!sameShape || this.before !== before) this.look(middle[0] * layer.width, middle[1] * layer.height);
    clearTimeout(this.resting);
    this.lacksOverview = true;
    await this.sharpen().finally(() => sameShape || old?.element.remove());
  }

  showBefore(source) {
    const [input, { layer, number }] = [source.layers[0], this.map];
    const comparable = number > 0 && layer.place && input.place && input.tiles.length === 1;
    if (
      !comparable ||
      this.before?.source.inputName !== source.inputName ||
      `${this.before?.layer.padding}` !== `${input.padding}`
    ) {
      this.before?.element.remove();
      this.before = comparable ? new MapSurface(this.stage, source, 0, 0, "input") : null;
      this.before?.element.classList.add("before");
      this.stage.append(this.divider);
    }
    if (this.before) this.before.source = source;
    this.comparer.hidden = !comparable;
    this.compare(this.compares, false);
  }

  compare(compares, redraw = true) {
    this.comparer.ariaPressed = this.compares = Boolean(compares);
    this.divider.hidden = !(compares && this.before);
    if (this.before) this.before.element.style.display = compares ? "" : "none";
    if (redraw) this.look();
  }

  get leastZoom() {
    const { width, height } = this.map.whole;
    return Math.min(this.stage.clientWidth / width, this.stage.clientHeight / height) * 0.98;
  }

  showWhole() {
    const { left, top, width, height } = this.map.whole;
    this.look(left + width / 2, top + height / 2, this.leastZoom);
  }

  /** Put this position in the middle, with so many pixels to a cell. */
  look(x = this.x, y = this.y, zoom = this.zoom) {
    const { whole } = this.map;
    this.zoom = clamp(zoom, this.leastZoom, Math.max(LARGEST_CELL, this.leastZoom));
    const [width, height] = [this.stage.clientWidth / this.zoom, this.stage.clientHeight / this.zoom];
    const kept = (middle, start, length) =>
      this.zoom > this.leastZoom ? clamp(middle, start, start + length) : start + length / 2;
    [this.x, this.y] = [kept(x, whole.left, whole.width), kept(y, whole.top, whole.height)];
    this.map.look({ left: this.x - width / 2, top: this.y - height / 2, width, height });
    this.map.resize(this.stage.clientWidth, this.stage.clientHeight);
    this.map.mark(this.place, this.uses ?? []);
    if (this.before) {
      // The same part of the input. A place is where a map's first edge lies, and how far apart its cells are.
      const [[left, across], [top, down]] = this.map.layer.place;
      const { view } = this.map;
      this.before.look({
        left: left + view.left * across,
        top: top + view.top * down,
        width: width * across,
        height: height * down,
      });
      this.before.resize(this.stage.clientWidth, this.stage.clientHeight);
    }
    for (const map of [this.map, this.before]) map?.paint();
    clearTimeout(this.resting);
    this.resting = setTimeout(() => this.sharpen(true), 60);
  }

  /** Zoom around a position, which stays where it is on the screen. Without one, go to the cell that is traced. */
  zoomBy(factor, around) {
    const traced = this.place?.number === this.map.number ? [this.place.x + 0.5, this.place.y + 0.5] : [this.x, this.y];
    const zoom = clamp(this.zoom * factor, this.leastZoom, Math.max(LARGEST_CELL, this.leastZoom));
    const [x, y] = around?.map((each, axis) => each + (([this.x, this.y][axis] - each) * this.zoom) / zoom) ?? traced;
    this.look(x, y, zoom);
  }

  /** Draw what is in view from its own pixels. Once the view has `moved`, the overview is wanted around that. */
  async sharpen(moved = false) {
    const { map, before } = this;
    const isStale = before && (moved || !before.detail); // the input does not change with the steps
    const drawn = Promise.all([map.sharpen(), this.compares && isStale && before.sharpen()]);
    if (moved && this.lacksOverview) {
      this.lacksOverview = false;
      await drawn;
      await Promise.all([map.loadOverview(), this.compares && before?.loadOverview()]);
      for (const each of [map, before]) each?.paint();
    }
    await drawn;
  }

  followGestures() {
    const { stage, pointers } = this;
    stage.addEventListener(
      "wheel",
      (event) => {
        if (event.ctrlKey) return; // that is the browser's own zoom
        event.preventDefault();
        this.zoomBy(2 ** (-event.deltaY / (event.deltaMode ? 6 : 240)), this.map.positionOf(event));
      },
      { passive: false },
    );
    stage.addEventListener("pointerdown", (event) => {
      pointers.set(event.pointerId, event);
      this.dragged = pointers.size > 1;
      stage.setPointerCapture(event.pointerId);
    });
    stage.addEventListener("pointermove", (event) => {
      const last = pointers.get(event.pointerId);
      if (!last) return void (this.dragged = false);
      const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
      if (!this.dragged && apart(event, last) < DRAG) return;
      this.dragged = true;
      pointers.set(event.pointerId, event);
      const other = [...pointers.values()].find((each) => each !== event);
      if (other) this.zoomBy(apart(event, other) / (apart(last, other) || 1), this.map.positionOf(other));
      else
        this.look(
          this.x - (event.clientX - last.clientX) / this.zoom,
          this.y - (event.clientY - last.clientY) / this.zoom,
        );
    });
    for (const type of ["pointerup", "pointercancel"])
      stage.addEventListener(type, (event) => pointers.delete(event.pointerId));
  }

  mark(place, uses) {
    Object.assign(this, { place, uses });
    for (const map of [this.map, this.before]) map?.mark(place, uses);
  }

  /** Pan just far enough to have a cell in view. */
  reveal({ x, y }) {
    const { width, height } = this.map.view;
    this.look(
      clamp(this.x, x + 1.5 - width / 2, x - 0.5 + width / 2),
      clamp(this.y, y + 1.5 - height / 2, y - 0.5 + height / 2),
    );
  }
}
