// Talking to imgconv. Every number and every picture on this page comes from there.

class Refusal extends Error {
  constructor({ error, step }) {
    super(error);
    this.step = step ?? null;
  }
}

class ServerGone extends Error {}

/** Send JSON, or a file's bytes, and return the response. */
async function ask(route, body) {
  const response = await fetch(route, {
    method: "POST",
    body: body instanceof Blob ? body : JSON.stringify(body),
  }).catch(() => null);
  // A server that was started anew has another key, and refuses this page.
  if (!response || response.status === 403) throw new ServerGone();
  if (!response.ok)
    throw new Refusal(
      await response.json().catch(() => ({ error: `imgconv failed (${response.status}). Its terminal says why.` })),
    );
  return response;
}

const askForJson = async (route, body) => (await ask(route, body)).json();

/** Wrap work so that one run is under way at a time. What is asked for meanwhile becomes one more run. */
function oneAtATime(work) {
  let [running, again] = [null, false];
  return () => {
    again = true;
    running ??= (async () => {
      try {
        while (again) {
          again = false;
          await work();
        }
      } finally {
        running = null;
      }
    })();
    return running;
  };
}

/** The explorer's source for one chain on one picture. It asks for what is looked at, and no more. */
class ServedSource {
  constructor({ picture, text, description: { name, layers, palette } }, earlier) {
    Object.assign(this, { name, layers, inputName: picture, colours: new Colours(palette), chain: { picture, text } });
    // The input does not change with the steps, so what was fetched of it is kept.
    this.ofInput = earlier?.inputName === picture ? earlier.ofInput : new Map();
    this.ofLayers = new Map();
  }

  /** Ask only once for the same thing in a row. */
  remembered(number, route, details, read) {
    const [known, question] = [number ? this.ofLayers : this.ofInput, JSON.stringify(details)];
    const name = `${route} ${number}`;
    if (known.get(name)?.question !== question) {
      const answer = ask(route, { ...this.chain, number, ...details }).then(read);
      answer.catch(() => known.delete(name));
      known.set(name, { question, answer });
    }
    return known.get(name).answer;
  }

  /** Return the rows of a layer's numbers, if they came with its description. */
  rowsAtHand(number) {
    const layer = this.layers[number];
    if (layer.values && !layer.rows) {
      const [values, length] = [new Float64Array(fromBase64(layer.values).buffer), layer.width * layer.names.length];
      layer.rows = range(0, layer.height).map((y) => values.subarray(y * length, (y + 1) * length));
    }
    return layer.rows;
  }

  async cells(plane, rows, columns) {
    const [kind, number] = plane.split("-");
    const own = kind === "values" && this.rowsAtHand(number);
    if (own)
      return picked(
        rows.map((y) => own[y]),
        columns,
        this.layers[number].names.length,
      );
    return new Float64Array(await (await ask("cells", { ...this.chain, plane, rows, columns })).arrayBuffer());
  }

  picture(number, index, box, zoom) {
    return this.remembered(number, "part", { index, box, zoom: Math.min(zoom, 1) }, async (response) =>
      createImageBitmap(await response.blob()),
    );
  }

  async overview(number, index) {
    const [layer, rows] = [this.layers[number], this.rowsAtHand(number)];
    if (rows) return colouredRows(this, number, index, rows, { left: 0, width: layer.width });
    return loaded(
      (layer.pictures ?? (await this.remembered(number, "overviews", {}, (response) => response.json())))[index],
    );
  }
}

function toBase64(bytes) {
  const pieces = range(0, Math.ceil(bytes.length / 8192)).map((piece) =>
    bytes.subarray(8192 * piece, 8192 * (piece + 1)),
  );
  return btoa(pieces.map((piece) => String.fromCharCode.apply(null, piece)).join(""));
}

function download(name, blob) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
