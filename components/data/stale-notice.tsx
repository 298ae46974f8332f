"use client";
import { notifyManager, type QueryCache, useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useCallback, useSyncExternalStore } from "react";
import { formatMoment } from "../format";
import { Notice } from "../ui/notice";

function tellStaleness(cache: QueryCache): string | null {
  const [oldest] = cache
    .findAll({ type: "active" })
    .map(({ state }) => state)
    .filter(({ data, error }) => data !== undefined && error !== null)
    .sort((a, b) => a.dataUpdatedAt - b.dataUpdatedAt);
  if (!oldest) return null;
  return `Stale: this is how things stood at ${formatMoment(new Date(oldest.dataUpdatedAt).toISOString())}. ${oldest.error?.message}`;
}

/** Says once, wherever the page is scrolled to, that something on it failed to refresh. */
export function StaleNotice(): ReactNode {
  const cache = useQueryClient().getQueryCache();
  // The cache also changes while a view renders, and React must not be told until that is over.
  const subscribe = useCallback((notify: () => void) => cache.subscribe(notifyManager.batchCalls(notify)), [cache]);
  const words = useSyncExternalStore(
    subscribe,
    () => tellStaleness(cache),
    () => null,
  );
  if (!words) return null;
  return (
    <div aria-live="polite" className="floating fixed inset-x-3 bottom-4 mx-auto w-fit lg:left-56">
      <Notice tone="warn">{words}</Notice>
    </div>
  );
}
