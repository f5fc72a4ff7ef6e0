// Asking the studio's server. Addresses are relative, so each carries the secret of the page's own.

const UNCONFIRMED = 428;

export class Refusal extends Error {
  /** A `status` of 0 says that the server could not be reached. @param {string} message @param {number} status */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** @param {string} address @param {Record<string, string>} parameters */
export const get = (address, parameters = {}) => send(`${address}?${new URLSearchParams(parameters)}`, {});

/**
 * Gives undefined if the server asked whether to go on, and the person said no.
 * @param {string} address @param {object} body @returns {Promise<any>}
 */
export async function post(address, body = {}) {
  const text = JSON.stringify(body);
  try {
    // With `keepalive`, a small request outlives a page that is closing.
    return await send(address, { method: "POST", body: text, keepalive: text.length < 10_000, headers: { "Content-Type": "application/json" } });
  } catch (error) {
    if (!(error instanceof Refusal && error.status === UNCONFIRMED)) throw error;
    return confirm(error.message) ? post(address, { ...body, is_confirmed: true }) : undefined;
  }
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
