// Asking the studio's server. Addresses are relative, so each carries the secret of the page's own.

export class Refusal extends Error {
  /** A `status` of 0 says that the server could not be reached. @param {string} message @param {number} status */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** @param {string} address @param {Record<string, string>} parameters */
export const get = (address, parameters = {}) => send(`${address}?${new URLSearchParams(parameters)}`, {});

/** With `keepalive`, a small request outlives a page that is closing. @param {string} address @param {object} body */
export function post(address, body = {}) {
  const text = JSON.stringify(body);
  return send(address, { method: "POST", body: text, keepalive: text.length < 10_000, headers: { "Content-Type": "application/json" } });
}

/** @param {string} address @param {RequestInit} options @returns {Promise<any>} */
async function send(address, options) {
  const response = await fetch(address, options).catch(() => undefined);
  // A studio that was started again has a new secret, and refuses this page's.
  if (!response || response.status === 403) throw new Refusal("The studio has stopped, so that was not saved.", 0);
  const answer = await response.json();
  if (!response.ok) throw new Refusal(answer.detail, response.status);
  return answer;
}
