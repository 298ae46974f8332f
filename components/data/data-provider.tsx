"use client";

import { QueryCache, QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { useTheme } from "next-themes";
import { NuqsAdapter } from "nuqs/adapters/next/app";
import { type ReactNode, useState } from "react";
import { Toaster } from "sonner";
import { ApiError } from "./api";

function createClient(): QueryClient {
  return new QueryClient({
    queryCache: new QueryCache({
      onError: (error) => {
        // The session has ended. A reload lets the server send the reader to sign in.
        if (error instanceof ApiError && error.status === 401) location.reload();
      },
    }),
    // Offline, a request must fail rather than wait, or the screen could not say that it is stale. The next refresh is the retry.
    defaultOptions: { queries: { retry: false, networkMode: "always" }, mutations: { networkMode: "always" } },
  });
}

/** What the hooks in this folder need above them. */
export function DataProvider({ children }: { children: ReactNode }): ReactNode {
  const [client] = useState(createClient);
  const { resolvedTheme } = useTheme();
  return (
    <QueryClientProvider client={client}>
      <NuqsAdapter>{children}</NuqsAdapter>
      <Toaster theme={resolvedTheme === "dark" ? "dark" : "light"} className="font-sans!" />
    </QueryClientProvider>
  );
}
