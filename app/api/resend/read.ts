import { bodyChunks, MEGABYTE, parseJson, watchDepth } from "@/app/api/_http/body";
import { Problem } from "@/lib/base/errors";
import { FileLists } from "./file-lists";

/** Python writes a byte in up to five characters, as `255, `. */
const MOST_WRITTEN_PER_BYTE = 6;

/** The request's JSON, with every file as base64. A file counts toward the limit at its own size, however it is written. */
export async function readEmails(request: Request, limit: number): Promise<unknown> {
  const [checkDepth, lists] = [watchDepth(), new FileLists()];
  const tooLarge = (): Problem =>
    new Problem("too_large", `The request and its files are larger than this route's limit of ${limit / MEGABYTE} MB.`);
  const mostWritten = limit * MOST_WRITTEN_PER_BYTE;
  if (Number(request.headers.get("content-length")) > mostWritten) throw tooLarge();
  for await (const chunk of bodyChunks(request, mostWritten)) {
    checkDepth(chunk);
    lists.write(chunk);
    if (lists.size > limit) throw tooLarge();
  }
  return parseJson(lists.end());
}
