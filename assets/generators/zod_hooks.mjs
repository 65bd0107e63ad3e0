// Module hooks that list the files loaded and, in a project without tsx, read TypeScript as far as Node can.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import * as modules from "node:module";
import { fileURLToPath } from "node:url";

let settings = { loadedList: "", readsTypeScript: false };

/** @param {typeof settings} data */
export function initialize(data) {
  settings = data;
}

/** TypeScript's imports may have no extension, or that of the compiled file.
 * @type {import("node:module").ResolveHook} */
export function resolve(specifier, context, next) {
  if (settings.readsTypeScript && specifier.startsWith(".")) {
    const candidates = [specifier.replace(/\.(m?)js$/, ".$1ts"), `${specifier}.ts`, `${specifier}.js`, `${specifier}/index.ts`];
    const found = candidates.find((path) => /\.m?[jt]s$/.test(path) && existsSync(new URL(path, context.parentURL)));
    return next(found ?? specifier, context);
  }
  return next(specifier, context);
}

/** @type {import("node:module").LoadHook} */
export function load(url, context, next) {
  if (!url.startsWith("file:")) return next(url, context);
  const path = fileURLToPath(url);
  appendFileSync(settings.loadedList, `${path}\n`);
  if (path.includes("node_modules") || !/\.m?[jt]s$/.test(path) || !settings.readsTypeScript) return next(url, context);
  const text = readFileSync(path, "utf8");
  if (path.endsWith("js") && !/^(import|export) /m.test(text)) return next(url, context);
  return { format: "module", source: path.endsWith("js") ? text : withoutTypes(text), shortCircuit: true };
}

/** Node strips types itself from version 22.13. Before that, this covers what a plain file of schemas has.
 * @param {string} text @returns {string} */
function withoutTypes(text) {
  const typeLines = /^(export |import )?type [^;\n]*(;|>|["'])[ \t]*\r?$|(?<=[\]}]) as const\b(?=[;)]|\r?$)/gm;
  return modules.stripTypeScriptTypes?.(text, { mode: "transform" }) ?? text.replace(typeLines, "");
}
