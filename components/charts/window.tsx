"use client";

import { parseAsStringLiteral, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { Tabs } from "../ui/tabs";

const WINDOWS = ["15m", "1h", "6h", "24h", "7d", "30d"] as const;
export type Window = (typeof WINDOWS)[number];

/** The span of time that a page looks at, kept in its URL. */
export function useWindow(usual: Window = "1h"): [Window, ReactNode] {
  const [window, setWindow] = useQueryState("window", parseAsStringLiteral(WINDOWS).withDefault(usual));
  const tabs = WINDOWS.map((value) => ({ value, label: value }));
  return [window, <Tabs key="window" label="Window" tabs={tabs} value={window} onChange={setWindow} />];
}
