// An upload is a file, and loses its folders. So a dropped folder travels as a tar, made without reading its files.

const BLOCK = 512;
const encoded = (text) => new TextEncoder().encode(text);

function tarEntry(name, type, content) {
  const header = new Uint8Array(BLOCK);
  const put = (at, text) => header.set(encoded(text), at);
  header.set(encoded(name).slice(0, 100));
  put(124, content.size.toString(8).padStart(11, "0"));
  put(148, `        ${type}`); // the checksum counts as spaces in its own sum
  put(257, "ustar  ");
  put(148, `${header.reduce((sum, byte) => sum + byte).toString(8).padStart(6, "0")}\0`);
  return [header, content, new Uint8Array(-content.size & (BLOCK - 1))];
}

async function* filesUnder(entry) {
  if (entry.isFile) return yield [entry.fullPath.slice(1), await new Promise((done, fail) => entry.file(done, fail))];
  const reader = entry.createReader();
  const more = () => new Promise((done, fail) => reader.readEntries(done, fail));
  for (let batch = await more(); batch.length; batch = await more()) {
    for (const inner of batch) yield* filesUnder(inner);
  }
}

async function packed(folder) {
  const parts = [];
  for await (const [path, file] of filesUnder(folder)) {
    const name = path.slice(folder.name.length + 1);
    parts.push(...tarEntry("././@LongLink", "L", new Blob([name, "\0"])), ...tarEntry(name, "0", file));
  }
  return new File([...parts, new Uint8Array(2 * BLOCK)], `${folder.name}.tar`);
}

const droppedFolder = (item) => (item.webkitGetAsEntry()?.isDirectory ? item.webkitGetAsEntry() : null);

function droppedFiles({ items }) {
  const files = [...items].filter(({ kind }) => kind === "file");
  return Promise.all(files.map((item) => (droppedFolder(item) ? packed(droppedFolder(item)) : item.getAsFile())));
}
