// Serves the whole app from one cache, so that a page never mixes two versions' files.

/** @type {Record<string, string>} */
const CHECKSUMS = /* checksums */ {};

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
const prefix = `barkid ${worker.registration.scope} `;
const cacheName = crypto.subtle
  .digest("SHA-1", new TextEncoder().encode(JSON.stringify(CHECKSUMS)))
  .then((digest) => prefix + new Uint32Array(digest).join("-"));

/** Fetches whatever the cache lacks. Checksums keep out a half-uploaded version. */
async function complete() {
  const cache = await caches.open(await cacheName);
  await Promise.all(Object.entries(CHECKSUMS).map(async ([name, integrity]) => {
    // Hosts redirect index.html to its folder, and some add to the page.
    const request = name === "index.html" ? new Request("./", { cache: "reload" }) : new Request(name, { cache: "reload", integrity });
    if (!(await cache.match(request, { ignoreVary: true }))) await cache.add(request);
  }));
}

async function dropOtherVersions() {
  for (const name of await caches.keys()) {
    if (name.startsWith(prefix) && name !== (await cacheName)) await caches.delete(name);
  }
  await worker.clients.claim();
}

/** @param {Request} request */
async function respond(request) {
  const url = request.url.replace(/[?#].*/, "").replace(/index\.html$/, "");
  return (await caches.match(url, { cacheName: await cacheName, ignoreVary: true })) ?? fetch(request);
}

worker.addEventListener("install", (event) => event.waitUntil(complete()));
worker.addEventListener("activate", (event) => event.waitUntil(dropOtherVersions()));
worker.addEventListener("fetch", (event) => event.respondWith(respond(event.request)));
worker.addEventListener("message", (event) => {
  if (event.data === "take over") return event.waitUntil(worker.skipWaiting());
  event.waitUntil(complete().then(() => true, () => false).then((isComplete) => event.ports[0].postMessage(isComplete)));
});
