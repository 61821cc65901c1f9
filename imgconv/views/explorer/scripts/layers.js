// The layers side by side, at the size that fills the screen.

const GAP = 4;
const CAPTION = 13;
const HEADING_AND_KEY = 88;
const LEAST_WIDTH = 62; // inside a section
const LEAST_SIDE = 22; // of a map, before another column is begun
const MOST_BARS = 1000;
const MOST_IN_ORDER = 10; // more scores than these are listed from the best down

/** A layer of maps. */
class MapsSection {
  constructor(section, source, number, listen) {
    const layer = source.layers[number];
    Object.assign(this, { source, number, layer });
    const sums = layer.step?.sums;
    const filters = sums?.filters ?? [];
    // Where each map has a filter of its own, that stands beside it. Else all filters stand before the maps.
    this.paired = filters.length > 1 && !sums.combine;
    const body = add(section, "div", "body");
    const shared = !this.paired && filters.length ? add(body, "div", "filters") : null;
    this.filters = shared ? filters.slice(0, 4).map((_, kernel) => this.addFilter(shared, kernel)) : [];
    this.footer = filters.length === 1 ? add(shared, "span") : null;
    this.grid = add(body, "div", "tiles");
    // A label that is only a number stands left of its map, where it takes less room than above it.
    const numbered = layer.tiles.every((tile) => /^\d+$/.test(tile.label));
    this.caption = layer.tiles[0].label && !numbered ? CAPTION : 0;
    this.gutter = numbered ? 4 + 6.5 * Math.max(...layer.tiles.map((tile) => tile.label.length)) : 0;
    this.grid.classList.toggle("numbered", numbered);
    this.grid.style.setProperty("--gutter", `${this.gutter}px`);
    this.maps = layer.tiles.map((tile, index) => {
      const figure = add(this.grid, "figure");
      if (tile.label) add(figure, "figcaption", "", tile.label).title = tile.label;
      const pair = add(figure, "div", "pair");
      if (this.paired)
        this.filters.push(this.addFilter(pair, Math.floor((index * filters.length) / layer.tiles.length)));
      const map = new MapSurface(pair, source, number, index);
      listen(map.element, (event) => ({ number, channel: tile.first, ...map.cellOf(event) }));
      return map;
    });
    this.keys = add(section, "div", "scales");
  }

  /** Draw from a source whose layers have the same shapes as before. */
  refresh(source) {
    Object.assign(this, { source, layer: source.layers[this.number] });
    const sums = this.layer.step?.sums;
    if (this.footer)
      this.footer.textContent = `${sums.divisors[0] === 1 ? "" : `÷ ${brief(sums.divisors[0], 4)}`}${plus(Number(sums.offsets[0].toPrecision(4)))}`;
    const changed = this.filters.filter((filter) => filter.address !== sums.filters[filter.kernel].picture);
    const filters = changed.map(async (filter) => {
      const address = (filter.address = sums.filters[filter.kernel].picture);
      const image = await loaded(address);
      if (address === filter.address) filter.overview = image;
    });
    this.keys.replaceChildren();
    for (const scale of this.layer.scales) addKey(this.keys, scale, source.colours);
    return Promise.all([...filters, ...this.maps.map((map) => Object.assign(map, { source }).loadOverview())]);
  }

  addFilter(parent, kernel) {
    const {
      filters,
      shape: [, planes, height, width],
    } = this.layer.step.sums;
    const across = Math.ceil(Math.sqrt(planes));
    const size = planes > 1 ? [across * width, Math.ceil(planes / across) * height] : [width, height];
    const surface = Object.assign(new Surface(parent, "filter", ...size), { kernel });
    surface.element.title = `kernel ${filters[kernel].name}`;
    return surface;
  }

  get longest() {
    return Math.max(this.maps[0].whole.width, this.maps[0].whole.height);
  }

  /** Give each map this long a side, in a grid that keeps within the room. Return the area that they take. */
  arrange(side, room, cellSide) {
    const { whole } = this.maps[0];
    const {
      caption,
      gutter,
      maps: { length: count },
    } = this;
    const wanted = side / this.longest;
    // As many columns as maps of that size would roughly fill; then the maps shrink until that many suffice.
    let columns = clamp(Math.round((count * (whole.height * wanted + caption + GAP)) / room.height + 0.25), 1, count);
    columns = Math.max(columns, Math.min(Math.ceil((count * (LEAST_SIDE + caption + GAP)) / room.height), count));
    const tallest = room.scrolls ? room.height : (room.height + GAP) / Math.ceil(count / columns) - caption - GAP;
    const free = this.filters.length ? 0 : (LEAST_WIDTH / columns - gutter) / whole.width; // its heading needs that anyway
    const zoom = Math.min(
      Math.max(wanted, free),
      tallest / whole.height,
      (room.width - gutter) / whole.width / (this.filters.length ? 1.5 : 1),
    );
    const [width, height] = [Math.max(whole.width * zoom, 14), Math.max(whole.height * zoom, 14)];
    for (const map of this.maps) map.resize(width, height);
    let filterWidth = 0;
    for (const filter of this.filters) {
      const longest = Math.max(filter.width, filter.height);
      const most = this.paired
        ? Math.min(Math.max(width, height) * (width > 200 ? 0.3 : 0.7), 120)
        : Math.min(room.height / this.filters.length, room.width / 3.2);
      const own =
        Math.min(most, this.paired ? most : Math.max(longest * (cellSide ?? 34), 60), cellSide ? most : 170) / longest;
      filter.resize(filter.width * own, filter.height * own);
      filterWidth = this.paired ? filter.width * own + GAP : 0;
    }
    const fitting = Math.max(Math.floor((room.width + GAP) / (gutter + width + filterWidth + GAP)), 1);
    columns = Math.min(room.scrolls ? count : columns, fitting);
    this.grid.style.gridTemplateColumns = `repeat(${columns}, ${gutter + width + filterWidth}px)`;
    this.columns = columns;
    return width * height * this.maps.length;
  }

  /** Make the maps as large as a grid of them can be in this room. */
  fill(room) {
    const { gutter, caption, maps } = this;
    const { width, height } = maps[0].whole;
    const zoomWith = (columns) =>
      Math.min(
        ((room.width + GAP) / columns - gutter - GAP) / width,
        ((room.height + GAP) / Math.ceil(maps.length / columns) - caption - GAP) / height,
      );
    this.columns = range(1, maps.length + 1).reduce((best, count) => (zoomWith(count) > zoomWith(best) ? count : best));
    const zoom = zoomWith(this.columns);
    for (const map of maps) map.resize(Math.max(width * zoom, 14), Math.max(height * zoom, 14));
    this.grid.style.gridTemplateColumns = `repeat(${this.columns}, ${gutter + Math.max(width * zoom, 14)}px)`;
  }

  /** Paint the pictures and write the numbers, at the size that they now have. */
  async finish() {
    for (const surface of [...this.maps, ...this.filters]) surface.paint();
    await Promise.all([
      ...this.maps.map((map) => map.writeNumbers()),
      ...this.filters.map((filter) => this.writeWeights(filter)),
    ]);
  }

  async writeWeights(filter) {
    const {
      scale,
      shape: [, planes, height, width],
    } = this.layer.step.sums;
    if (planes > 1 || filter.cellSide < READABLE - 5) return filter.numbers.replaceChildren();
    const weights = await this.source.cells(`weights-${this.number}`, [filter.kernel], range(0, width * height));
    filter.write(range(0, height), range(0, width), (row, column) => {
      const weight = weights[row * width + column];
      return { values: [weight], colour: this.source.colours.of(weight, scale) };
    });
  }

  mark(place, uses) {
    for (const map of this.maps) map.mark(place, uses);
  }

  indexOf(place) {
    return this.layer.tiles.findIndex((tile) => tile.first + tile.channels > place.channel);
  }

  elementOf(place) {
    return this.maps[this.indexOf(place)].element;
  }

  get start() {
    return {
      number: this.number,
      x: this.layer.width >> 1,
      y: this.layer.height >> 1,
      channel: this.layer.tiles[0].first,
    };
  }

  /** Return the place so many cells away. Past a map's edge lies the next map, unless it must `stay`. */
  moved(place, across, down, stay) {
    const { width, height } = this.layer;
    const [x, y] = [place.x + across, place.y + down];
    const [right, lower] = [Math.sign(Math.floor(x / width)), Math.sign(Math.floor(y / height))];
    const tile = this.layer.tiles[this.indexOf(place) + right + lower * this.columns];
    if (stay || !tile || !(right || lower)) return { ...place, x: clamp(x, 0, width - 1), y: clamp(y, 0, height - 1) };
    const entered = (position, way, length) => (way ? (way > 0 ? 0 : length - 1) : position);
    return { ...place, x: entered(x, right, width), y: entered(y, lower, height), channel: tile.first };
  }

  /** Return the same cell, so many maps further on. */
  turned(place, count) {
    return { ...place, channel: this.layer.tiles[clamp(this.indexOf(place) + count, 0, this.maps.length - 1)].first };
  }
}

/** A layer of scores. */
class BarsSection {
  constructor(section, source, number, listen) {
    Object.assign(this, { number, listen, list: add(section, "div", "bars"), bars: [] });
    this.list.tabIndex = -1; // Tab moves by layer, even where the list scrolls
  }

  async refresh(source) {
    const layer = (this.layer = source.layers[this.number]);
    const values = await source.cells(`values-${this.number}`, [0], range(0, layer.width));
    if (layer === this.layer) this.draw(Array.from(values));
  }

  draw(values) {
    this.list.replaceChildren();
    this.list.classList.toggle("labelled", Boolean(this.layer.classes));
    const chances = this.layer.kind === "chances";
    const finite = values.filter(Number.isFinite);
    const [low, high] = chances
      ? [0, 1]
      : [finite.reduce((a, b) => Math.min(a, b), 0), finite.reduce((a, b) => Math.max(a, b), 0)];
    const percent = (value) => `${(100 * value) / (high - low || 1)}%`;
    const ranked = range(0, values.length).sort((a, b) => values[b] - values[a]);
    const channels = this.layer.names.length;
    this.bars = (values.length > MOST_IN_ORDER ? ranked.slice(0, MOST_BARS) : range(0, values.length)).map((index) => {
      const value = values[index];
      const element = add(this.list, "div", "bar");
      add(element, "span", "name", scoreName(this.layer, index)).title = scoreName(this.layer, index);
      const track = add(element, "span", "track");
      track.style.setProperty("--zero", percent(-low));
      Object.assign(add(track, "i", value < 0 ? "negative" : "").style, {
        left: percent(Math.min(value, 0) - low),
        width: percent(Math.abs(value)),
      });
      add(element, "span", "", chances ? `${(100 * value).toFixed(1)}%` : brief(value, 3));
      const rank = chances && !this.layer.classes ? ranked.slice(0, 2).indexOf(index) : -1;
      if (rank >= 0)
        add(element, "span", "guess", ["first guess", "second guess"][rank]).dataset.short = ["1st", "2nd"][rank];
      const place = { number: this.number, x: Math.floor(index / channels), y: 0, channel: index % channels };
      this.listen(element, () => place);
      return { element, place };
    });
    if (values.length > MOST_BARS)
      add(this.list, "p", "remark", `and ${counted(values.length - MOST_BARS, "lower score")}`);
  }

  arrange(side, room, leastHeight = 12) {
    const height = clamp(room.height / (Math.min(this.bars.length, MOST_IN_ORDER) + 1.5), leastHeight, 34);
    this.list.style.cssText = `--bar: ${height}px; --track: ${clamp(side * 0.55, 40, 200)}px`;
    if (this.bars.length > MOST_IN_ORDER || leastHeight > 12)
      this.list.style.maxHeight = `${Math.min(room.height + 18, 640)}px`;
    this.list.classList.toggle("tight", height < 17);
    return 0;
  }

  finish() {}

  indexOf(place) {
    return Math.max(
      this.bars.findIndex((bar) => bar.place.x === place.x && bar.place.channel === place.channel),
      0,
    );
  }

  mark(place, uses) {
    const use = uses.find((each) => each.number === this.number);
    const pointed = place?.number === this.number ? this.indexOf(place) : -1;
    this.bars.forEach((bar, index) => {
      bar.element.classList.toggle("pointed", index === pointed);
      bar.element.classList.toggle(
        "source",
        Boolean(use) && (use.channel === null || use.channel === bar.place.channel),
      );
    });
  }

  elementOf(place) {
    return this.bars[this.indexOf(place)].element;
  }

  get start() {
    return this.bars[0].place;
  }

  moved(place, across, down) {
    return this.turned(place, across + down);
  }

  turned(place, count) {
    return this.bars[clamp(this.indexOf(place) + count, 0, this.bars.length - 1)].place;
  }
}

/** Size all sections so that they fill `main` without scrolling; or, if that leaves them too small, so that they scroll. */
function fitSections(main, sections) {
  const mapped = sections.filter((section) => section.maps);
  const longest = Math.max(...mapped.map((section) => section.longest));
  // A picture before `fit` or `ink` may be far larger than the layers, and must not make those look tiny.
  const first = mapped.findLast((section) => section.layer.step?.prepares)?.number ?? 0;
  const traced = Math.max(...mapped.filter((section) => section.number >= first).map((section) => section.longest));
  const small = longest <= 20 && mapped.every((section) => section.maps.length <= 4); // then all cells get one size
  const width = main.clientWidth - 44;
  const arrange = (unit, room) =>
    total(
      sections.map((section) => {
        if (!section.maps) return section.arrange(2 * unit, room);
        const share = Math.min(section.longest / traced, 1) ** (small ? 1 : 0.25);
        const side = unit * share * (small || section.maps.length === 1 ? 2 : 1);
        return section.arrange(side, room, small ? (2 * unit) / longest : undefined);
      }),
    );
  const fits = () => main.scrollHeight <= main.clientHeight && main.scrollWidth <= main.clientWidth;
  const photos = traced > 64 && mapped.every((section) => section.maps.length <= 8);
  const least = small ? (longest * READABLE) / 2 : photos ? 110 : 26;
  let best = null;
  for (const bands of range(1, 4)) {
    const room = { width, height: main.clientHeight / bands - HEADING_AND_KEY - 14 };
    let [low, high] = [least, Math.max(width, least)];
    if (room.height < 100 || (arrange(low, room), !fits())) continue;
    while (high - low > 1) {
      const middle = (low + high) / 2;
      arrange(middle, room);
      [low, high] = fits() ? [middle, high] : [low, middle];
    }
    const area = arrange(low, room);
    if (!best || area > 1.3 * best.area) best = { area, unit: low, room }; // one row reads best, so a second must pay
  }
  const scrolling = { width, height: 520, scrolls: true };
  arrange(best?.unit ?? (small ? longest * 15 : photos ? 220 : 62), best?.room ?? scrolling);
}
