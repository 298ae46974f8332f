import type { Metadata } from "next";

export const metadata: Metadata = { title: "Users" };

export { UsersPage as default } from "./users";
