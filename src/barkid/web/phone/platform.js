// Where phones differ in ways that no feature test shows.

export const isAndroid = /Android/.test(navigator.userAgent);

const isIos = "standalone" in navigator && navigator.maxTouchPoints > 0;
export const isInstalledOnIos = isIos && Boolean(Reflect.get(navigator, "standalone"));

/** Safari erases a site's storage after a week, and an installed app can't see a tab's. */
export const needsInstalling = isIos && !isInstalledOnIos;

/** Safari 16.4 runs WebAssembly's vector instructions, but gets wrong numbers from them. */
export const miscalculates = /(iPhone|CPU) OS 16_4|Version\/16\.4\b.*Safari/.test(navigator.userAgent);
