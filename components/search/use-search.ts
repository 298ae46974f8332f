"use client";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import type { SearchResults } from "@/lib/operations/support/search";
import { api } from "../data/api";

const TYPING_PAUSE_MS = 120;

export const searchFor = (text: string) => ({
  queryKey: ["/search", text],
  queryFn: () => api.post<SearchResults>("/search", { text }),
});

export const NOTHING_FOUND =
  "Nothing matches. Either the app did not ask us to mail it, or the record has been erased or is too old to be kept.";

export function useSearch(text: string): { found?: SearchResults; error: Error | null; searching: boolean } {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  const { data, error, isFetching } = useQuery({
    ...searchFor(settled),
    enabled: settled !== "",
    placeholderData: keepPreviousData,
  });
  // Results for earlier text are never shown: Enter on one would open the wrong person.
  const searching = text !== "" && (isFetching || settled !== text);
  return { found: text === "" || searching ? undefined : data, error, searching };
}
