// Which cells an output was made from. Along each axis they are a list of runs, [start, stop).

function merged(runs) {
  const joined = [];
  for (const [start, stop] of runs.filter(([first, last]) => first < last).sort((a, b) => a[0] - b[0])) {
    if (joined.length && start <= joined.at(-1)[1]) joined.at(-1)[1] = Math.max(joined.at(-1)[1], stop);
    else joined.push([start, stop]);
  }
  return joined;
}

const lengthOf = (runs) => total(runs.map(([start, stop]) => stop - start));

/** Return the cells, padding included, under the windows of some outputs. */
function cellsUnder(axis, outputs) {
  const { first, size, stride, dilation } = axis;
  const touching = dilation === 1 ? size >= stride : stride === 1;
  const groups = touching ? outputs : outputs.flatMap((run) => range(...run).map((output) => [output, output + 1]));
  return merged(
    groups.flatMap(([start, stop]) => {
      const [low, high] = [first + start * stride, first + (stop - 1) * stride];
      return dilation === 1
        ? [[low, high + size]]
        : range(0, size).map((tap) => [low + tap * dilation, high + tap * dilation + 1]);
    }),
  );
}

/** Return the pixel that a cell stands for; -1 for padding that copies none. */
function pixelOf(axis, cell) {
  if (cell >= 0 && cell < axis.length) return cell;
  if (!axis.copies) return -1;
  return cell < 0 ? axis.copies[0][cell - axis.first] : axis.copies[1][cell - axis.length];
}

function pixelsOf(axis, cells) {
  const real = cells.map(([start, stop]) => [Math.max(start, 0), Math.min(stop, axis.length)]);
  if (!axis.copies) return merged(real);
  const outside = cells.flatMap(([start, stop]) => [
    ...range(start, Math.min(stop, 0)),
    ...range(Math.max(start, axis.length), stop),
  ]);
  return merged([...real, ...outside.map((cell) => pixelOf(axis, cell)).map((pixel) => [pixel, pixel + 1])]);
}

/** Say whether a step computes a channel, and does not just hand it on. */
function actsOn(step, before, channel) {
  return !step.chosen || step.chosen.includes(channel % before.mapChannels);
}

/** Return how much of a cell is filtered: less than 1 only under a selection. */
async function shareAt(source, number, x, y) {
  return source.layers[number].step.selects ? (await source.cells(`shares-${number}`, [y], [x]))[0] : 1;
}

/** Look up the pixels that a cell of a network sees. Its layers branch and join, so imgconv has worked those out. */
function seenFrom(sees, { x, y, channel }) {
  const [rows, columns] = sees.map(({ runs, which }, axis) => merged([runs[which?.[channel] ?? 0][axis ? x : y]]));
  return { number: 0, rows, columns, channel: null };
}

/** Follow a cell back. Return what it uses of each earlier layer, the nearest first. A `channel` of null is all. */
async function traceBack(source, place) {
  const { step: own } = source.layers[place.number];
  if (own?.inNetwork) return own.sees ? [seenFrom(own.sees, place)] : [];
  const uses = [];
  let [rows, columns, channel] = [[[place.y, place.y + 1]], [[place.x, place.x + 1]], place.channel];
  for (let number = place.number; number > 0 && !source.layers[number].step.prepares; number--) {
    const [step, before] = [source.layers[number].step, source.layers[number - 1]];
    const unselected =
      lengthOf(rows) * lengthOf(columns) === 1 && !(await shareAt(source, number, columns[0][0], rows[0][0]));
    let cells = null;
    if (!unselected && (channel === null || actsOn(step, before, channel))) {
      cells = { rows: cellsUnder(step.rows, rows), columns: cellsUnder(step.columns, columns) };
      [rows, columns] = [pixelsOf(step.rows, cells.rows), pixelsOf(step.columns, cells.columns)];
    }
    channel = channel === null || step.mixes ? null : channel % before.names.length;
    uses.push({ number: number - 1, rows, columns, channel, cells: step.slides ? cells : null });
  }
  return uses;
}

/** Say which pixels of the first picture a trace ends in. */
function originOf(use) {
  const [width, height] = [lengthOf(use.columns), lengthOf(use.rows)];
  if (!width || !height) return "from padding alone";
  const pixels = use.number ? `pixels of step ${use.number}` : "input pixels";
  if (use.rows.length > 1 || use.columns.length > 1) return `from ${(width * height).toLocaleString("en")} ${pixels}`;
  const corner = `${use.columns[0][0]},${use.rows[0][0]}`;
  return width * height === 1
    ? `from the ${pixels.replace("pixels", "pixel")} at ${corner}`
    : `from the ${width}x${height} ${pixels} at ${corner}`;
}
