"use client";

import { createContext, useContext } from "react";
import type { Permission } from "@/lib/ledger/actor";

export interface Viewer {
  name: string;
  role: string | null;
  permissions: readonly Permission[];
}

export const ViewerContext = createContext<Viewer>({ name: "", role: null, permissions: [] });

export const useViewer = (): Viewer => useContext(ViewerContext);

/** Whether to offer an action. The server decides whether it is allowed. */
export const useCan = (permission: Permission): boolean => useViewer().permissions.includes(permission);
