// A deep network: a list of its layers in blocks, and the explorer on one layer at a time.

const NARROW = 700; // as in the style sheet, which puts the parts of so narrow a page under each other

/** Inflate the numbers of a layer, once, and cut them into rows. */
async function withRows(layer) {
  layer.rows ??= inflated(layer.values, layer.type).then((values) => {
    const length = layer.width * layer.names.length;
    return range(0, layer.height).map((y) => values.subarray(y * length, (y + 1) * length));
  });
  return { ...layer, rows: await layer.rows, padding: [0, 0, 0, 0] };
}

/** The explorer's source for the picture, one layer and the scores. All their numbers are at hand. */
class LayerSource {
  constructor({ name, palette }, inputName, layers) {
    Object.assign(this, { name, inputName, layers, colours: new Colours(palette), fit: fitNetwork });
  }

  async cells(plane, rows, columns) {
    const layer = this.layers[plane.split("-")[1]];
    return picked(
      rows.map((y) => layer.rows[y]),
      columns,
      layer.names.length,
    );
  }

  async picture(number, index, box) {
    return colouredRows(this, number, index, this.layers[number].rows.slice(box.top, box.top + box.height), box);
  }

  overview(number, index) {
    const { width, height } = this.layers[number];
    return this.picture(number, index, { left: 0, top: 0, width, height });
  }

  /** Return the cell of the largest size in the first map that is shown, or the best score. */
  get strongest() {
    const { rows, names, tiles, width } = this.layers[1];
    const size = (value) => (tiles.length ? Math.abs(value) : value);
    let best = { size: -Infinity, x: 0, y: 0, channel: tiles[0]?.first ?? 0 };
    for (const channel of tiles.length ? [best.channel] : range(0, names.length))
      rows.forEach((row, y) => {
        for (let x = 0; x < width; x++) {
          const own = size(row[x * names.length + channel]);
          if (own > best.size) best = { size: own, x, y, channel };
        }
      });
    return { number: 1, x: best.x, y: best.y, channel: best.channel };
  }
}

/** Put the picture above the scores, and give the layer the rest. So the picture stays put from layer to layer. */
function fitNetwork(main, [picture, layer, scores]) {
  const narrow = innerWidth <= NARROW;
  const [width, height] = [main.clientWidth - 26, main.clientHeight - 12];
  const side = narrow ? 150 : clamp(Math.min(width * 0.3, (height - 60) * (scores ? 0.55 : 1)), 120, 520);
  main.style.setProperty("--side", `${side + 16}px`);
  picture.arrange(side, { width: side, height: side });
  scores?.arrange(0.3 * side, { height: narrow ? 130 : height - side - 100 }, 21);
  const room = { width: narrow ? width - 16 : width - side - 32, height: narrow ? 400 : height - HEADING_AND_KEY };
  if (layer.maps) layer.fill(room);
  else layer.arrange(room.width / 2, room);
}

class LayerList {
  constructor(explorer) {
    this.explorer = explorer;
    this.element = Object.assign(add(explorer.element, "nav"), { ariaLabel: "Layers", hidden: true });
    this.pager = Object.assign(document.createElement("span"), { className: "pager" });
    this.turn = 0;
    this.element.addEventListener("keydown", (event) => {
      const way = { ArrowUp: -1, ArrowDown: 1 }[event.key];
      if (!way || !this.buttons[this.index + way]) return;
      this.choose(this.index + way);
      this.buttons[this.index].focus();
      event.preventDefault();
      event.stopPropagation();
    });
  }

  /** Show a network. `load(index)` promises a layer's record. The chosen layer stays, if there is still such a one. */
  show(description, inputName, load) {
    const { rows, blocks, first } = description.network;
    const chosen = rows.findIndex((row) => row.name === this.description?.network.rows[this.index]?.name);
    if (JSON.stringify(rows) !== JSON.stringify(this.description?.network.rows)) this.list(rows, blocks);
    Object.assign(this, { description, inputName, load, loaded: null });
    this.reveal(true);
    return this.choose(chosen < 0 ? first : chosen);
  }

  reveal(shown) {
    this.element.hidden = !shown;
    this.explorer.element.classList.toggle("network", shown);
    this.turn++;
  }

  list(rows, blocks) {
    this.element.replaceChildren();
    this.buttons = [];
    for (const [name, length] of blocks) {
      const own = rows.slice(this.buttons.length, this.buttons.length + length);
      const folds = blocks.length > 1 && length > 1;
      const parent = folds ? add(this.element, "details") : this.element;
      if (folds) {
        const summary = add(parent, "summary");
        add(summary, "b", "", name).title = name;
        add(summary, "span", "facts", `${counted(length, "layer")} · ${own.at(-1).size}`);
      }
      for (const row of own) {
        const index = this.buttons.length;
        const button = Object.assign(
          addButton(parent, "", () => this.choose(index)),
          { title: row.name },
        );
        add(button, "b", "", folds && row.name.startsWith(`${name}.`) ? row.name.slice(name.length + 1) : row.name);
        add(button, "span", "facts", `${row.title} · ${row.size}`);
        this.buttons.push(button);
      }
    }
  }

  /** Show a layer's maps from this one on, and trace its strongest cell; or the cell at `place`. */
  async choose(index, start = 0, place = null) {
    const { explorer, description } = this;
    const { picture, scores, rows, atATime } = description.network;
    const turn = ++this.turn;
    this.mark(index);
    if (this.loaded?.index !== index) this.loaded = { index, record: this.load(index) };
    const others = scores && index < rows.length - 1 ? [{ ...scores, heading: "result" }] : [];
    const layers = await Promise.all([picture, await this.loaded.record, ...others].map(withRows));
    if (turn !== this.turn) return;
    const { tiles, channels, mapCount } = layers[1];
    if (place && channels) {
      place = { ...place, channel: channels.indexOf(place.channel) };
      start = tiles.length > atATime ? place.channel - (place.channel % atATime) : 0;
    }
    layers[1].tiles = tiles.slice(start, start + atATime);
    layers[1].tools = this.pager;
    this.page(start, layers[1].tiles.length, tiles.length, mapCount);
    const source = new LayerSource(description, this.inputName, layers);
    explorer.removeViewer();
    explorer.place = null;
    await explorer.show(source);
    if (turn !== this.turn) return;
    explorer.pin(Boolean(place));
    await explorer.point(place ?? source.strongest);
  }

  mark(index) {
    this.index = index;
    this.buttons.forEach((button, own) => {
      button.ariaPressed = own === index;
      button.tabIndex = own === index ? 0 : -1; // the arrows move within the list, and Tab leaves it
    });
    const block = this.buttons[index].closest("details");
    if (block) block.open = true;
    this.buttons[index].scrollIntoView({ block: "nearest" });
  }

  page(start, shown, kept, all) {
    this.pager.replaceChildren();
    if (all < 2) return;
    const which = shown === all ? `${all} maps` : `${start + 1} to ${start + shown} of ${counted(all, "map")}`;
    const more = start + shown === kept && kept < all ? " The page has no room for more, but imgconv live has." : "";
    add(this.pager, "span", "facts", `${which}, strongest first`).title = `The strongest vary most.${more}`;
    if (shown === kept) return;
    const { atATime } = this.description.network;
    addButton(this.pager, "‹", () => this.choose(this.index, start - atATime), "Stronger maps").disabled = !start;
    addButton(this.pager, "›", () => this.choose(this.index, start + atATime), "Weaker maps").disabled =
      start + shown === kept;
  }
}
