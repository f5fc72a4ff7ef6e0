// An uncompressed zip, as a Blob that points at the stored photos and so takes little memory.

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, value) => {
  for (let bit = 0; bit < 8; bit++) value = value & 1 ? 0xedb88320 ^ (value >>> 1) : value >>> 1;
  return value;
});

/** @param {Uint8Array} bytes */
function crc32(bytes) {
  let crc = -1;
  for (let at = 0; at < bytes.length; at++) crc = CRC_TABLE[(crc ^ bytes[at]) & 255] ^ (crc >>> 8);
  return ~crc;
}

/** A 32-bit field, as two of the 16-bit words that all fields here are written in. @param {number} value */
const long = (value) => [value & 0xffff, value >>> 16];

/** @param {[string, Blob][]} files Under 65,535 of them and 4 GB, with ASCII names. */
export async function zip(files) {
  const now = new Date();
  const time = (now.getHours() << 11) | (now.getMinutes() << 5) | (now.getSeconds() >> 1);
  const date = (Math.max(now.getFullYear() - 1980, 0) << 9) | ((now.getMonth() + 1) << 5) | now.getDate();
  const body = /** @type {BlobPart[]} */ ([]);
  const index = /** @type {BlobPart[]} */ ([]);
  let offset = 0;
  for (const [name, content] of files) {
    const [crc, size] = [crc32(new Uint8Array(await content.arrayBuffer())), long(content.size)];
    const facts = [20, 0, 0, time, date, ...long(crc), ...size, ...size, name.length, 0];
    const header = Uint16Array.of(...long(0x04034b50), ...facts);
    body.push(header, name, content);
    index.push(Uint16Array.of(...long(0x02014b50), 20, ...facts, 0, 0, 0, 0, 0, ...long(offset)), name);
    offset += header.byteLength + name.length + content.size;
  }
  const directory = new Blob(index);
  const end = [...long(0x06054b50), 0, 0, files.length, files.length, ...long(directory.size), ...long(offset), 0];
  return new Blob([...body, directory, Uint16Array.from(end)]);
}
