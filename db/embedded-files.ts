import { NodeFS } from "@electric-sql/pglite/nodefs";
import { syncDescriptor } from "@/lib/base/sync";

/** The part of Emscripten's file system for Node that is used here. */
interface NodeFileSystem {
  stream_ops: { fsync?(stream: { nfd: number }): number };
  tryFSOperation(operation: () => void): void;
}

/** PGlite's folder, with the `fsync` that its own file system leaves out. */
export class SyncedFiles extends NodeFS {
  override async init(...given: Parameters<NodeFS["init"]>): ReturnType<NodeFS["init"]> {
    const { emscriptenOpts } = await super.init(...given);
    const addFsync = (module: object): void => {
      const files = (module as { NODEFS: NodeFileSystem }).NODEFS;
      files.stream_ops.fsync = ({ nfd }) => {
        // This hands a failure to Postgres as its errno.
        files.tryFSOperation(() => syncDescriptor(nfd));
        return 0;
      };
    };
    return { emscriptenOpts: { ...emscriptenOpts, preRun: [...(emscriptenOpts.preRun ?? []), addFsync] } };
  }
}
