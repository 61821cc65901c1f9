// The arithmetic of one cell. The value that ends it is always imgconv's own; the products only show the way there.

const MOST_LISTED = 9;
const MOST_NUMBERED = 11; // cells along a window whose numbers are written
const MOST_DRAWN = 256;
const MOST_CHIPS = 16;

/** Return the cells of one output's window along an axis. One that is mostly padding is cut to the image. */
function windowOf(axis, output, hasWeights) {
  const start = axis.first + output * axis.stride;
  if (!hasWeights && axis.size > 32) return range(Math.max(start, 0), Math.min(start + axis.size, axis.length));
  return range(0, axis.size).map((tap) => start + tap * axis.dilation);
}

/** Gather a cell's window: for each input channel and kernel that counts, the inputs, weights and products. */
async function termsOf(source, { number, x, y, channel }) {
  const [layer, before] = [source.layers[number], source.layers[number - 1]];
  const { step } = layer;
  const { sums } = step;
  const [rows, columns] = [windowOf(step.rows, y, sums), windowOf(step.columns, x, sums)];
  if (Math.max(rows.length, columns.length) > MOST_DRAWN) return { rows, columns, terms: [] };
  const values = await source.cells(
    `values-${number - 1}`,
    rows.map((cell) => pixelOf(step.rows, cell)),
    columns.map((cell) => pixelOf(step.columns, cell)),
  );
  const real = rows.flatMap((row) =>
    columns.map((column) => row >= 0 && row < before.height && column >= 0 && column < before.width),
  );
  const count = before.names.length;
  const inputsOf = (input) => real.map((_, cell) => values[cell * count + input]);
  if (!sums) {
    const inputs = layer.names.length === count ? [channel] : range(0, count);
    return { rows, columns, real, terms: inputs.map((input) => ({ input, inputs: inputsOf(input) })) };
  }
  const [kernelCount, planes] = sums.shape;
  const kernels = sums.combine ? range(0, kernelCount) : [sums.summed ? channel : Math.floor(channel / count)];
  const all = await source.cells(`weights-${number}`, kernels, range(0, planes * real.length));
  const terms = kernels.flatMap((kernel, row) =>
    range(0, planes).map((plane) => {
      const input = sums.summed ? Math.floor((kernel * sums.groups) / kernelCount) * planes + plane : channel % count;
      const start = (row * planes + plane) * real.length;
      const [inputs, weights] = [inputsOf(input), Array.from(all.subarray(start, start + real.length))];
      const products = weights.map((weight, cell) => (weight ? weight * inputs[cell] + 0 : 0));
      return { input, kernel, inputs, weights, products, sum: added(products) };
    }),
  );
  return { rows, columns, real, terms };
}

/** Add numbers up. What is left of ones that cancel is only rounding error. */
function added(numbers) {
  const sum = total(numbers);
  return Math.abs(sum) < 1e-14 * total(numbers.map(Math.abs)) ? 0 : sum;
}

function weightedSum(terms, sums) {
  const [{ kernel, weights, products }] = terms;
  const weighted = products.filter((_, cell) => weights[cell]);
  const shown = weighted.length <= MOST_LISTED ? weighted : weighted.filter(Boolean);
  const divisor = sums.divisors[kernel];
  let words =
    shown
      .map((product) => brief(product, 4))
      .join(" + ")
      .replaceAll("+ -", "- ") || "0";
  if (terms.length > 1 || shown.length > MOST_LISTED) {
    const channels = terms.length > 1 ? ` over ${terms.length} channels` : "";
    words = `${brief(added(terms.map((term) => term.sum)))} (the sum of ${counted(terms.length * products.length, "product")}${channels})`;
  } else if (shown.length > 1 && divisor !== 1) words = `(${words})`;
  const offset = sums.offsets[kernel];
  return `${words}${divisor === 1 ? "" : ` ÷ ${brief(divisor)}`}${plus(offset)}${offset ? ` (${sums.summed ? "bias" : "offset"})` : ""}`;
}

function arithmeticOf(step, place, { rows, columns, real, terms }) {
  if (!terms.length) return `${step.title} over ${columns.length}x${rows.length} cells`;
  if (!step.sums) {
    const own = terms[0].inputs[rows.indexOf(place.y) * columns.length + columns.indexOf(place.x)];
    const all = terms.flatMap((term) => term.inputs.filter((_, cell) => real[cell]));
    const listed =
      all.length > MOST_LISTED ? counted(all.length, "value") : all.map((value) => brief(value, 4)).join(", ");
    return step.wording.replace("{own}", brief(own)).replace("{all}", listed);
  }
  const each = [...Map.groupBy(terms, (term) => term.kernel).values()].map((own) => weightedSum(own, step.sums));
  if (!step.sums.combine) return each[0];
  return `${step.sums.combine}(${each.length <= 3 ? each.join(", ") : counted(each.length, "map")})${plus(step.sums.finalOffset)}`;
}

/** Draws into the panel under the layers. */
class Working {
  constructor(parent, source, choose) {
    Object.assign(this, { parent, source, choose }); // choose(changes) follows another channel or term
  }

  async draw(place, values) {
    const { source } = this;
    const [layer, before] = [source.layers[place.number], source.layers[place.number - 1]];
    const { step } = layer;
    const result = brief(values[place.channel]);
    const words = add(this.parent, "div", "words");
    const sentence = add(words, "p", "sentence");
    this.addChannelChips(words, layer, place, values);
    if (!step) return void (sentence.textContent = `This is the input, so the value is as it was read: ${result}`);
    if (step.inNetwork) return this.drawPatch(words, sentence, place, result);
    if (step.prepares) return void (sentence.textContent = `${result}, ${step.wording}`);
    const share = await shareAt(source, place.number, place.x, place.y);
    if (!share) return void (sentence.textContent = `Outside the selection, so it stays ${result}`);
    if (!actsOn(step, before, place.channel))
      return void (sentence.textContent = `This channel passes through: ${result}`);

    const window = await termsOf(source, place);
    const remarks = [
      ...step.remarks,
      ...(share < 1 ? [`of which the mask lets ${brief(100 * share, 3)}% through`] : []),
    ];
    sentence.textContent = `${[arithmeticOf(step, place, window), ...remarks].join(", ")}${remarks.length ? ", gives" : " ="} `;
    add(sentence, "b", "", result);
    if (!window.terms.length || !(step.slides || step.sums)) return;
    const order = range(0, window.terms.length).sort(
      (a, b) => Math.abs(window.terms[b].sum) - Math.abs(window.terms[a].sum),
    );
    const shown = place.term ?? order[0];
    const winner = step.hasWinner ? winnerOf(window, values[place.channel]) : -1;
    if (winner >= 0) {
      const [column, row] = [winner % window.columns.length, Math.floor(winner / window.columns.length)];
      sentence.append(`; the cell at ${window.columns[column]},${window.rows[row]} won`);
    }
    this.addTermChips(words, before, step, window.terms, order, shown);
    if (window.real.includes(false)) add(words, "p", "remark", `Dashed cells are padding (${step.border}).`);
    add(words, "p", "facts", step.facts);
    this.parent.prepend(this.grids(before, step, window, window.terms[shown], winner));
  }

  /** Show the part of the picture that a network's cell sees. */
  async drawPatch(words, sentence, place, result) {
    const { source } = this;
    const { step, hop } = source.layers[place.number];
    const [use] = await traceBack(source, place);
    const [[top, bottom] = [], [left, right] = []] = [use?.rows[0], use?.columns[0]];
    const box = { left, top, width: right - left, height: bottom - top };
    const isWhole = box.width === source.layers[0].width && box.height === source.layers[0].height;
    const patch = isWhole ? "the whole picture" : box.width * box.height ? "this patch" : "padding alone";
    sentence.textContent = `${step.operation} gives `;
    add(sentence, "b", "", result);
    sentence.append(use ? ` for ${patch}` : ". Which pixels that depends on is not known.");
    add(words, "p", "facts", step.facts);
    if (hop > 1) add(words, "p", "remark", `To keep the page small, it has one cell in ${hop} along each side.`);
    if (!(box.width * box.height)) return;
    const row = Object.assign(document.createElement("div"), { className: "grids" });
    const figure = add(row, "figure");
    add(figure, "figcaption", "", `${box.width}x${box.height} pixels`);
    figure.append(Object.assign(drawable(await source.picture(0, 0, box)), { className: "cells" }));
    this.parent.prepend(row);
  }

  addChannelChips(parent, layer, place, values) {
    const { first, channels } = layer.tiles.find((tile) => tile.first + tile.channels > place.channel) ?? {
      channels: 1,
    };
    if (channels === 1) return;
    const chips = add(parent, "p", "chips");
    for (const channel of range(first, first + channels)) {
      const chip = addButton(chips, `${channelName(layer, channel)} ${brief(values[channel], 4)}`, () =>
        this.choose({ channel }),
      );
      chip.ariaPressed = channel === place.channel;
    }
  }

  addTermChips(parent, before, step, terms, order, shown) {
    if (terms.length === 1) return;
    const chips = add(parent, "p", "chips", terms.length > MOST_CHIPS ? "The largest parts: " : "Its parts: ");
    for (const term of terms.length > MOST_CHIPS ? order.slice(0, MOST_CHIPS) : range(0, terms.length)) {
      const { input, kernel, sum } = terms[term];
      const name = step.sums.combine && !step.sums.summed ? step.sums.filters[kernel].name : before.names[input];
      addButton(chips, `${name}: ${brief(sum, 3)}`, () => this.choose({ term })).ariaPressed = term === shown;
    }
  }

  grids(before, step, { columns, real }, term, winner) {
    const row = Object.assign(document.createElement("div"), { className: "grids" });
    row.style.setProperty("--rows", Math.min(real.length / columns.length, MOST_NUMBERED));
    const tile = before.tiles.find((each) => each.first + each.channels > term.input);
    const title = before.names.length > 1 ? `window, ${channelName(before, term.input)}` : "window";
    const marks = { padding: real.map((isReal) => !isReal), blank: step.pools, winner };
    this.addGrid(row, title, term.inputs, columns.length, before.scales[tile?.scale ?? 0], marks);
    if (term.weights) {
      add(row, "span", "sign", "×");
      this.addGrid(row, step.slides ? "kernel" : "weights", term.weights, columns.length, step.sums.scale);
      add(row, "span", "sign", "=");
      this.addGrid(row, `products, sum ${brief(term.sum, 4)}`, term.products, columns.length, scaleOf(term.products));
    }
    return row;
  }

  addGrid(parent, title, values, width, scale, { padding = [], blank = false, winner = -1 } = {}) {
    const { colours } = this.source;
    const figure = add(parent, "figure");
    add(figure, "figcaption", "", title);
    const height = values.length / width;
    if (Math.max(width, height) > MOST_NUMBERED) {
      const canvas = drawable(
        pixelsFrom(width, height, (cell) => colours.of(blank && padding[cell] ? NaN : values[cell], scale)),
      );
      return void figure.append(Object.assign(canvas, { className: "cells" }));
    }
    const table = add(figure, "table", "cells");
    const texts = values.map((value, cell) => (padding[cell] && blank ? "" : brief(value, width > 3 ? 2 : 3)));
    table.style.setProperty("--letters", Math.max(...texts.map((text) => text.length)));
    for (let start = 0; start < values.length; start += width) {
      const row = table.insertRow();
      for (const cell of range(start, start + width)) {
        const element = add(row, "td", padding[cell] ? "padding" : cell === winner ? "winner" : "", texts[cell]);
        const colour = colours.of(values[cell], scale);
        if (!padding[cell]) Object.assign(element.style, { background: `rgb(${colour})`, color: inkOn(colour) });
      }
    }
  }
}

/** Return the first real cell that is nearest to the pooled value. Large layers are kept to seven digits. */
function winnerOf({ real, terms: [{ inputs }] }, value) {
  const distances = inputs.map((input, cell) =>
    !real[cell] ? Infinity : Object.is(input, value) ? 0 : Math.abs(input - value),
  );
  return distances.reduce((best, distance, cell) => (distance < (distances[best] ?? Infinity) ? cell : best), -1);
}
