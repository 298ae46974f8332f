"use client";

import {
  keepPreviousData,
  type UseInfiniteQueryResult,
  type UseMutationResult,
  type UseQueryResult,
  useInfiniteQuery,
  useMutation,
  useQuery,
  useQueryClient,
} from "@tanstack/react-query";
import { useRef, useState } from "react";
import { toast } from "sonner";
import { v4 } from "uuid";
import type { Page } from "@/lib/ledger/page";
import type { Ticks } from "../ui/table";
import { type ApiError, api, type Params } from "./api";

export const REFRESH_MS = 4000;

export interface ReadOptions {
  /** Milliseconds between refreshes. False stops them, as while rows are ticked. */
  every?: number | false;
  enabled?: boolean;
}

function refreshing({ every = REFRESH_MS, enabled }: ReadOptions) {
  return {
    enabled,
    refetchInterval: every,
    refetchOnWindowFocus: every !== false,
    refetchOnReconnect: every !== false,
  };
}

/** Live data from one route. Show it with `Loaded`. */
export function useApi<Answer>(
  path: string,
  params?: Params,
  options: ReadOptions = {},
): UseQueryResult<Answer, ApiError> {
  return useQuery<Answer, ApiError>({
    queryKey: [path, params],
    queryFn: () => api.get<Answer>(path, params),
    // A change of filter keeps the old view until the new one is there, but another record never stands in for this one.
    placeholderData: (previous, query) => (query?.queryKey[0] === path ? previous : undefined),
    ...refreshing(options),
  });
}

export type List<Item> = UseInfiniteQueryResult<Item[], ApiError>;

/** A live list from a route that answers `{items, nextCursor}`. Show it with `ListTable`. */
export function useList<Item>(path: string, params?: Params, options: ReadOptions = {}): List<Item> {
  return useInfiniteQuery({
    queryKey: [path, params, "list"],
    queryFn: ({ pageParam }) => api.get<Page<Item>>(path, { ...params, cursor: pageParam }),
    initialPageParam: null as string | null,
    getNextPageParam: (page) => page.nextCursor,
    select: ({ pages }) => pages.flatMap((page) => page.items),
    placeholderData: keepPreviousData,
    ...refreshing(options),
  });
}

interface ActionOptions<Answer> {
  /** A toast for success. */
  done?: string | ((answer: Answer) => string);
  onDone?(answer: Answer): void;
  /** The refusal is shown in place, as by `FormDialog`, and not as a toast. */
  inline?: boolean;
}

export type Action<Answer, Input> = Omit<UseMutationResult<Answer, ApiError, Input>, "mutateAsync">;

/**
 * A change that happens once. Asking for it again while it is under way does nothing, and `key` stays the same until
 * the server has said what became of it. Whether it succeeds or is refused, everything on the page is read again.
 */
export function useAction<Answer, Input = void>(
  run: (input: Input, key: string) => Promise<Answer>,
  { done, onDone, inline }: ActionOptions<Answer> = {},
): Action<Answer, Input> {
  const client = useQueryClient();
  // A ref, because a second click can come before the render that disables its button.
  const { current: intents } = useRef(new Map<string, { key: string; underWay: boolean }>());
  const mutation = useMutation<Answer, ApiError, Input>({
    mutationFn: (input) => run(input, intents.get(JSON.stringify([input]))?.key ?? v4()),
    onSuccess: (answer) => {
      if (done) toast.success(typeof done === "string" ? done : done(answer));
      onDone?.(answer);
    },
    onError: (error) => {
      if (!inline) toast.error(error.message);
    },
    onSettled: (_answer, error, input) => {
      const name = JSON.stringify([input]);
      const intent = intents.get(name);
      if (intent && error && (error.status === 0 || error.status >= 500)) intent.underWay = false;
      else intents.delete(name);
      void client.invalidateQueries();
    },
  });
  const mutate: typeof mutation.mutate = (...given) => {
    const name = JSON.stringify([given[0]]);
    const intent = intents.get(name);
    if (intent?.underWay) return;
    intents.set(name, { key: intent?.key ?? v4(), underWay: true });
    mutation.mutate(...given);
  };
  return { ...mutation, mutate };
}

const NONE: ReadonlySet<string> = new Set();

/** Ticked rows, which are forgotten when the filter changes: an action must never reach a row that is out of sight. */
export function useTicks(filter: Params): Ticks {
  const scope = JSON.stringify(filter);
  const [ticked, setTicked] = useState({ scope, ids: NONE });
  if (ticked.scope !== scope) setTicked({ scope, ids: NONE });
  return { ids: ticked.ids, set: (ids) => setTicked({ scope, ids }) };
}
