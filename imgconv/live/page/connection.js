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
  const isBytes = body instanceof Blob || body instanceof Uint8Array;
  const response = await fetch(route, { method: "POST", body: isBytes ? body : JSON.stringify(body) }).catch(() => null);
  // A server that was started anew has another key, and refuses this page.
  if (!response || response.status === 403) throw new ServerGone();
  if (!response.ok) throw new Refusal(await response.json().catch(() => ({ error: `imgconv failed (${response.status}). Its terminal says why.` })));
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

const MOST_ADDRESSES = 16;
const addresses = [];

/** Return an address for a picture, once it is decoded, so that showing it leaves no gap. */
async function decoded(blob) {
  const src = URL.createObjectURL(blob);
  addresses.push(src);
  if (addresses.length > MOST_ADDRESSES) URL.revokeObjectURL(addresses.shift());
  await Object.assign(new Image(), { src }).decode();
  return src;
}

/** The explorer's source for one chain on one picture. It asks for what is looked at, and no more. */
class ServedSource {
  constructor(picture, { text, description: { name, layers, palette } }, earlier) {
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

  async cells(plane, rows, columns) {
    return new Float64Array(await (await ask("cells", { ...this.chain, plane, rows, columns })).arrayBuffer());
  }

  async picture(number, index, box, zoom) {
    return decoded(await this.remembered(number, "part", { index, box, zoom: Math.min(zoom, 1) }, (response) => response.blob()));
  }

  async overview(number, index) {
    return (await this.remembered(number, "overviews", {}, (response) => response.json()))[index];
  }
}

function download(name, blob) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
