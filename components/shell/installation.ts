"use client";

import { createContext, useContext } from "react";

/** What the settings said when the page was loaded. */
export interface Installation {
  providers: string[];
  streams: string[];
  apps: string[];
  /** The streams that each app may send on. */
  appStreams: Record<string, string[]>;
  /** The only recipients who are mailed, where the settings say so. */
  allowed: string[] | null;
  /** The providers that deliver nothing. */
  sandboxes: string[];
  demo: boolean;
  /** False where only single sign-on is allowed. */
  passwords: boolean;
}

export const InstallationContext = createContext<Installation>({
  providers: [],
  streams: [],
  apps: [],
  appStreams: {},
  allowed: null,
  sandboxes: [],
  demo: false,
  passwords: true,
});

export const useInstallation = (): Installation => useContext(InstallationContext);
