import fs from "node:fs";
import path from "node:path";

/** Windows can sync neither a folder nor a file that is open only for reading, and answers EPERM. */
export function syncDescriptor(descriptor: number): void {
  try {
    fs.fsyncSync(descriptor);
  } catch (error) {
    if (process.platform !== "win32" || (error as { code?: string }).code !== "EPERM") throw error;
  }
}

/** A new file outlasts a loss of power only once its folder has been synced too. */
export function syncPath(file: string): void {
  const descriptor = fs.openSync(file, "r");
  try {
    syncDescriptor(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Syncs all that is in a folder, and the folder's own entry. */
export function syncTree(folder: string): void {
  const inside = fs.readdirSync(folder, { recursive: true, encoding: "utf8" });
  for (const name of [...inside, ".", ".."]) syncPath(path.join(folder, name));
}
