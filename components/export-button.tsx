"use client";

import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { type Params, withParams } from "./data/api";
import { useCan } from "./shell/viewer";
import { Button } from "./ui/button";

/** For admins: the rows of a list as a file, from the route at `path`. */
export function ExportButton({ path, filter }: { path: string; filter: Params }): ReactNode {
  if (!useCan("admin")) return null;
  return (
    <Button asChild>
      <a href={withParams(`/api/v1${path}`, filter)} download>
        <Download /> {Object.values(filter).some(Boolean) ? "Export these" : "Export"}
      </a>
    </Button>
  );
}
