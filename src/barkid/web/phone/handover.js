// Getting a file out of the page, by a download or through the share sheet.

import { download } from "../shared/dom.js";
import { isAndroid, isInstalledOnIos } from "./platform.js";

const MOST_SHARED_ON_ANDROID = 50e6;

/** A yes is no promise: Chrome on Android says yes to a zip, and then refuses it. @param {File} file */
export const mayShare = (file) => Boolean(navigator.canShare?.({ files: [file] })) && !(isAndroid && file.size > MOST_SHARED_ON_ANDROID);

/** In an installed app on iOS, a download may do nothing at all. @param {File} file */
export const needsSharing = (file) => isInstalledOnIos && mayShare(file);

/** It works only straight after a tap. @param {File} file @returns {Promise<"shared" | "cancelled" | "failed">} */
export async function share(file) {
  try {
    await navigator.share({ files: [file] });
    return "shared";
  } catch (error) {
    // The second name is for a sheet that is open already.
    return error instanceof Error && ["AbortError", "InvalidStateError"].includes(error.name) ? "cancelled" : "failed";
  }
}

/** By whichever way suits this device. @param {File} file */
export async function saveFile(file) {
  if (!needsSharing(file) || (await share(file)) === "failed") download(file);
}
