/**
 * The folder that holds `drizzle/`, `templates/` and the built dashboard. The `bin` script names it, since it may be
 * installed anywhere; under plain `next start` and in tests it is the working directory.
 */
export function packageRoot(): string {
  return process.env.SENDLEDGER_PACKAGE_ROOT ?? process.cwd();
}
