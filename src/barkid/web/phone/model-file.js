// Reading the file that barkid.deployment.phone_file writes. It holds JSON and ONNX graphs, and
// nothing in it is ever run as a script or shown as markup.

import { say } from "../shared/words.js";

const SIGNATURE = "barkid phone\n";
const CHECKSUM_BYTES = 32;
const LENGTH_BYTES = 4;
const FORMAT = 1;
const MAX_BYTES = 300e6;
const MAX_SIDE = 2048;
// A .barkid file is a zip that starts with its card.
const LAPTOP_MODEL = /^PK\x03\x04[^]{26}card\.json/;

/** Its message is for the person. */
export class Refused extends Error {}

/** @param {File} file @returns {Promise<OpenedModel>} */
export async function readModelFile(file) {
  const start = new TextDecoder("latin1").decode(await file.slice(0, 64).arrayBuffer());
  if (LAPTOP_MODEL.test(start)) throw new Refused(say("open.forLaptop"));
  if (!start.startsWith(SIGNATURE)) throw new Refused(say("open.foreign"));
  if (file.size > MAX_BYTES) throw new Refused(say("open.tooLarge", { megabytes: MAX_BYTES / 1e6 }));
  const content = new Uint8Array(await file.arrayBuffer());
  const bodyStart = SIGNATURE.length + CHECKSUM_BYTES;
  const body = content.subarray(bodyStart);
  const checksum = new Uint8Array(await crypto.subtle.digest("SHA-256", body));
  if (checksum.join() !== content.subarray(SIGNATURE.length, bodyStart).join()) throw new Refused(say("open.damaged"));

  let { header, end } = headerOf(body);
  if (header?.format > FORMAT) throw new Refused(say("open.newer"));
  if (!isHeader(header)) throw new Refused(say("open.foreign"));
  const graphs = Object.entries(header.graphs).map(([name, size]) => [name, new Blob([body.subarray(end, (end += size))])]);
  if (end !== body.length) throw new Refused(say("open.damaged"));
  return { fileName: file.name, model: header.model, species: header.species, graphs: Object.fromEntries(graphs) };
}

/** @param {Uint8Array} body @returns {{header: any, end: number}} */
function headerOf(body) {
  try {
    const end = LENGTH_BYTES + new DataView(body.buffer, body.byteOffset).getUint32(0, true);
    return { header: JSON.parse(new TextDecoder().decode(body.subarray(LENGTH_BYTES, end))), end };
  } catch {
    throw new Refused(say("open.foreign"));
  }
}

/** @param {unknown} value */
const isText = (value) => typeof value === "string";

/** @param {unknown} value @param {(item: any) => boolean} fits */
const isListOf = (value, fits) => Array.isArray(value) && value.every(fits);

/** @param {unknown} value @param {(item: any) => boolean} fits */
const isRecordOf = (value, fits) => value instanceof Object && Object.values(value).every(fits);

/** @param {number} value @param {number} least @param {number} most */
const isWhole = (value, least, most) => Number.isInteger(value) && value >= least && value <= most;

/** @param {any} header @returns {header is {model: Model, species: string[], graphs: Record<string, number>}} */
const isHeader = (header) =>
  header?.format === FORMAT && isListOf(header.species, isText) &&
  isRecordOf(header.graphs, (size) => isWhole(size, 1, MAX_BYTES)) && isModel(header.model ?? {});

/** @param {any} label */
const isLabel = (label) => isText(label?.label) && isRecordOf(label.common_names, isText) && isListOf(label.synonyms, isText);

/** All that the screens rely on, since a kept model that broke them would do so at every start. @param {any} model */
function isModel({ name, id, backbone_id, language, credit, limits, input, labels, species, species_of_label, thresholds }) {
  const { gates, photo, tree, photo_angle, tree_angle } = thresholds ?? {};
  return (
    [name, id, backbone_id, language, credit, limits].every(isText) &&
    isWhole(input?.shape?.[1], 1, MAX_SIDE) &&
    isListOf(labels, isLabel) &&
    isListOf(species, isText) &&
    isListOf(species_of_label, (at) => isWhole(at, 0, species.length - 1)) &&
    species_of_label.length === labels.length && new Set(species_of_label).size === species.length &&
    isRecordOf(gates, Number.isFinite) &&
    [photo, tree, photo_angle, tree_angle].every((cut) => cut === null || Number.isFinite(cut))
  );
}
