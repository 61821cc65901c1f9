// One map, large. It zooms and pans down to single pixels and their numbers.

const LARGEST_CELL = 160;
const MOST_DETAIL = 3e6; // pixels that are coloured anew where the overview is too coarse
const DRAG = 5; // pixels that a pointer may slip in a click

class Viewer {
  constructor(parent, source, number, tile, listen, close) {
    const layer = source.layers[number];
    Object.assign(this, { source, number, layer, tile, pointers: new Map() });
    this.element = add(parent, "div", "viewer");
    const bar = add(this.element, "div", "tools");
    addButton(bar, "← All layers", close);
    add(bar, "h2", "", `${titleOf(layer)}${tile.label ? `, ${tile.label}` : ""}`);
    const names = layer.names.slice(tile.first, tile.first + tile.channels);
    add(bar, "span", "facts", names.length > 1 ? `In each cell from the top: ${names.join(", ")}` : "");
    addKey(bar, layer.scales[tile.scale], source.colours);
    addButton(bar, "−", () => this.zoomBy(1 / 2), "Zoom out");
    addButton(bar, "+", () => this.zoomBy(2), "Zoom in");
    addButton(bar, "Whole", () => this.showWhole());
    addButton(bar, "Numbers", () => this.zoomBy(64 / this.zoom));
    this.stage = add(this.element, "div", "stage");
    this.stage.tabIndex = 0;
    this.map = new MapSurface(this.stage, source, number, tile);
    listen(this.stage, (event) => (this.dragged ? null : { number, channel: tile.first, ...this.map.cellOf(event) }));
    this.followGestures();
    this.showWhole();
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
    const kept = (middle, start, length) => (this.zoom > this.leastZoom ? clamp(middle, start, start + length) : start + length / 2);
    [this.x, this.y] = [kept(x, whole.left, whole.width), kept(y, whole.top, whole.height)];
    this.map.look({ left: this.x - width / 2, top: this.y - height / 2, width, height });
    this.map.resize(this.stage.clientWidth, this.stage.clientHeight);
    this.map.mark(this.place, this.uses ?? []);
    clearTimeout(this.resting);
    this.resting = setTimeout(() => this.sharpen(), 60);
  }

  /** Zoom around a position, which stays where it is on the screen. Without one, go to the cell that is traced. */
  zoomBy(factor, around) {
    const traced = this.place?.number === this.number ? [this.place.x + 0.5, this.place.y + 0.5] : [this.x, this.y];
    const zoom = clamp(this.zoom * factor, this.leastZoom, Math.max(LARGEST_CELL, this.leastZoom));
    const [x, y] = around?.map((each, axis) => each + (([this.x, this.y][axis] - each) * this.zoom) / zoom) ?? traced;
    this.look(x, y, zoom);
  }

  /** Once the view rests, draw its own pixels in place of the overview's, and their numbers. */
  async sharpen() {
    const { map, layer } = this;
    const [view, numbers] = [map.view, map.writeNumbers()];
    const [rows, columns] = map.visible.map((cells, axis) => cells.filter((cell) => cell >= 0 && cell < [layer.height, layer.width][axis]));
    const pixels = rows.length * columns.length;
    if (layer.overview < 1 && this.zoom > layer.overview && pixels && pixels <= MOST_DETAIL) {
      const box = { left: columns[0], top: rows[0], width: columns.length, height: rows.length };
      const address = await this.source.picture(this.number, this.tile, box);
      if (view === map.view) map.showPicture(map.detail, address, box);
    }
    await numbers;
  }

  followGestures() {
    const { stage, pointers } = this;
    stage.addEventListener("wheel", (event) => {
      if (event.ctrlKey) return; // that is the browser's own zoom
      event.preventDefault();
      this.zoomBy(2 ** (-event.deltaY / (event.deltaMode ? 6 : 240)), this.map.positionOf(event));
    }, { passive: false });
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
      else this.look(this.x - (event.clientX - last.clientX) / this.zoom, this.y - (event.clientY - last.clientY) / this.zoom);
    });
    for (const type of ["pointerup", "pointercancel"]) stage.addEventListener(type, (event) => pointers.delete(event.pointerId));
  }

  mark(place, uses) {
    Object.assign(this, { place, uses });
    this.map.mark(place, uses);
  }

  /** Pan just far enough to have a cell in view. */
  reveal({ x, y }) {
    const { width, height } = this.map.view;
    this.look(clamp(this.x, x + 1.5 - width / 2, x - 0.5 + width / 2), clamp(this.y, y + 1.5 - height / 2, y - 0.5 + height / 2));
  }
}
