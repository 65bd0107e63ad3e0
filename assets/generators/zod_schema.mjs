// Writes the JSON Schema of a Zod 4 schema. Arguments: FILE NAME RESULT_FILE.
// The result goes to a file, since the schema's module may print.
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import * as modules from "node:module";
import { pathToFileURL } from "node:url";

/** @type {Record<string, string>} */
const IN_JSON = { date: "z.iso.datetime()", bigint: "z.int() or z.string()", set: "z.array()", map: "z.record()" };
const [file, name, resultFile] = process.argv.splice(2);
const fromProject = modules.createRequire(file);
const loadedList = `${resultFile}.loaded`;
const tsx = installedTsx();

/** @returns {string | undefined} */
function installedTsx() {
  try {
    return pathToFileURL(fromProject.resolve("tsx")).href;
  } catch {
    return undefined;
  }
}

/** @returns {Promise<Record<string, any>>} */
async function load() {
  appendFileSync(loadedList, "");
  modules.register(new URL("zod_hooks.mjs", import.meta.url), { data: { loadedList, readsTypeScript: !tsx } });
  // Importing it makes it load every module after it.
  if (tsx) await import(tsx);
  const exported = await import(pathToFileURL(file).href);
  // A CommonJS module has its exports under `default`.
  return isZod(exported.default) ? exported : { ...exported.default, ...exported, default: exported.default?.default };
}

/** @param {any} value @returns {boolean} */
function isZod(value) {
  return Boolean(value?._zod || value?._def?.typeName);
}

/** @returns {Promise<object>} */
async function generate() {
  const exported = await load();
  const schema = exported[name];
  if (!isZod(schema)) return { names: Object.keys(exported).filter((key) => isZod(exported[key])) };
  if (!schema._zod) return { error: `${name} is a Zod 3 schema. Use Zod 4, or import it from "zod/v4"` };
  /** @param {object} options @returns {object} */
  const convert = (options) => schema.toJSONSchema?.(options) ?? fromProject("zod/v4/core").toJSONSchema(schema, options);
  try {
    return { schema: convert({}) };
  } catch {
    /** @type {string[]} */
    const faults = [];
    /** @param {any} part */
    const override = ({ zodSchema, path }) => {
      const type = zodSchema._zod.def.type;
      if (type in IN_JSON) faults.push(`z.${type}() at /${path.join("/")} has no form in JSON. Use ${IN_JSON[type]}`);
    };
    // What a transform gives has no schema, but what it takes has.
    convert({ io: "input", unrepresentable: "any", override });
    return faults.length > 0 ? { error: faults[0] } : { schema: convert({ io: "input" }) };
  }
}

/** @param {any} error @returns {object} */
function failure(error) {
  const mayBeTypes = error instanceof SyntaxError && /\.[cm]?tsx?$/.test(file) && !tsx;
  const hint = mayBeTypes ? `. If that is TypeScript which Node ${process.version} cannot read, run: npm install --save-dev tsx` : "";
  return { error: `${error?.name ?? "Error"}: ${String(error?.message ?? error).split("\nRequire stack")[0]}${hint}` };
}

const outcome = await generate().catch(failure);
const loaded = [...readFileSync(loadedList, "utf8").split("\n"), ...Object.keys(fromProject.cache)];
const files = loaded.filter((path) => !path.includes("node_modules") && existsSync(path));
writeFileSync(resultFile, JSON.stringify({ outcome, files }));
// Timers and servers that the module started must not keep it running.
process.exit(0);
