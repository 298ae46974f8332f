"use client";

import { Lock } from "lucide-react";
import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { useApi } from "../data/hooks";
import { Card, Empty, Page } from "../ui/page";
import { NAVIGATION } from "./navigation";
import { useViewer, type Viewer, ViewerContext } from "./viewer";

/** Keeps asking who the reader is, so that a changed role reaches a page that is open. */
export function LiveViewer({ first, children }: { first: Viewer; children: ReactNode }): ReactNode {
  const { data } = useApi<Viewer>("/me");
  return <ViewerContext value={{ ...first, ...data }}>{children}</ViewerContext>;
}

export function IfPermitted({ children }: { children: ReactNode }): ReactNode {
  const path = usePathname();
  const { permissions } = useViewer();
  const page = NAVIGATION.find(({ href }) => href === path);
  if (!page?.needs || permissions.includes(page.needs)) return children;
  return (
    <Page title={page.label}>
      <Card flush>
        <Empty icon={Lock} title="Your role cannot open this page">
          An admin can change your role.
        </Empty>
      </Card>
    </Page>
  );
}
