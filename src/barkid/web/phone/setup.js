// What this copy of the app was made with: its model, the crew's species, and the quality limits.

/** Set before anything is shown, and never again. @type {Setup} */
export let setup;

export async function loadSetup() {
  setup = await (await fetch("setup.json")).json();
}
