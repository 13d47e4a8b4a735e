// Loads a project's own files as its tooling would: ES modules, CommonJS and TypeScript, with
// endings left out and with tsconfig's paths. Installed packages are left to Node.
//
//   node loader.cjs build FOLDER FILE...   transpiles the files, and all that they import
//   node loader.cjs test FOLDER FILE...    runs files of node:test
//
// It uses no loader hooks, since their thread would double the time that a worker takes to start.
"use strict";
const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const vm = require("node:vm");

const ENDINGS = [".ts", ".tsx", ".mts", ".cts", ".js", ".mjs", ".cjs", ".json"];
const TYPESCRIPT = /\.(?:[cm]?ts|tsx)$/;
const IMPORTED = /\b(?:from|import|require)\s*\(?\s*["']([^"'\n]+)["']/g;
const COMMON_NAMES = ["exports", "require", "module", "__filename", "__dirname"];

const isFile = (file) => fs.statSync(file, { throwIfNoEntry: false })?.isFile();
const isOwn = (file) => path.isAbsolute(file) && !file.includes("/node_modules/");
const read = (file) => fs.readFileSync(file, "utf8").replace(/^\uFEFF/, "");
const resolveInNode = Module._resolveFilename;

function nearest(name, file) {
  const folder = path.dirname(file);
  if (isFile(path.join(folder, name))) return path.join(folder, name);
  return folder === file ? undefined : nearest(name, folder);
}

function installed(name, file) {
  try {
    return Module.createRequire(file).resolve(name);
  } catch {
    return undefined;
  }
}

function compilerOptions(config) {
  if (!config) return {};
  const folder = path.dirname(config);
  // It may hold comments and trailing commas, which JavaScript reads and JSON does not.
  const { extends: bases = [], compilerOptions: own = {} } =
    vm.runInThisContext(`[${read(config)}\n]`, config)[0] ?? {};
  if (own.baseUrl) own.baseUrl = path.resolve(folder, own.baseUrl);
  if (own.paths) own.pathsFolder = folder;
  const found = (base) =>
    [base, `${base}/tsconfig.json`].map((name) => installed(name, config)).find(Boolean);
  return Object.assign({}, ...[bases].flat().map(found).map(compilerOptions), own);
}

function optionsFor(file) {
  return compilerOptions(nearest("tsconfig.json", file) ?? nearest("jsconfig.json", file));
}

function placesFor(name, file) {
  if (/^\.{0,2}(?:\/|$)/.test(name)) return [path.resolve(path.dirname(file), name)];
  const { paths = {}, baseUrl, pathsFolder } = optionsFor(file);
  const aliased = Object.entries(paths).flatMap(([alias, places]) => {
    const [start, end] = alias.split("*");
    const fits = end === undefined ? name === alias : name.startsWith(start) && name.endsWith(end);
    const rest = name.slice(start.length, name.length - (end ?? "").length);
    return fits ? places.map((place) => place.replace("*", rest)) : [];
  });
  const places = aliased.map((place) => path.resolve(baseUrl ?? pathsFolder, place));
  return baseUrl ? [...places, path.join(baseUrl, name)] : places;
}

/** The file of the project that a name stands for, if it needs more than Node's own rules. */
function ownFile(name, file) {
  if (Module.isBuiltin(name) || !isOwn(file)) return undefined;
  return placesFor(name, file)
    .flatMap((place) => [
      TYPESCRIPT.test(file) ? place.replace(/\.([cm]?)js$/, ".$1ts") : place,
      place,
      place.replace(/\.([cm]?)js$/, ".$1ts"),
      ...ENDINGS.map((ending) => place + ending),
      ...ENDINGS.map((ending) => `${place}/index${ending}`),
    ])
    .find(isFile);
}

/** With the first tool that the project has. Some can only strip the types. */
function transpile(file) {
  const source = read(file);
  const manifest = nearest("package.json", file);
  const isModule =
    /\.mts$/.test(file) ||
    /\bimport\.meta\b|^(?:\S.*= )?await /m.test(source) ||
    (!/\.cts$/.test(file) && manifest && JSON.parse(read(manifest)).type === "module");
  const { experimentalDecorators, useDefineForClassFields, jsx } = optionsFor(file);
  const options = { experimentalDecorators, useDefineForClassFields, jsx, esModuleInterop: true };
  // A package manager may keep what a test runner depends on out of the project's own reach.
  const vitest = installed("vitest/package.json", file) ?? file;
  const homes = [file, installed("vite/package.json", vitest), installed("tsx/package.json", file)];
  const tool = (name) => {
    const found = homes.map((home) => home && installed(name, home)).find(Boolean);
    return found && require(found);
  };

  const esbuild = tool("esbuild");
  if (esbuild) {
    return esbuild.transform(source, {
      loader: file.endsWith("x") ? "tsx" : "ts",
      format: isModule ? undefined : "cjs",
      target: `node${process.versions.node}`,
      sourcefile: file,
      tsconfigRaw: { compilerOptions: options },
    }).then(({ code }) => code);
  }
  const typescript = tool("typescript");
  if (typescript?.transpileModule) {
    const { outputText, diagnostics } = typescript.transpileModule(source, {
      fileName: file,
      reportDiagnostics: true,
      compilerOptions: { ...options, target: "es2022", module: isModule ? "esnext" : "commonjs" },
    });
    const faults = diagnostics.filter((diagnostic) => diagnostic.file);
    if (!faults.length) return outputText;
    const host = { getCurrentDirectory: process.cwd, getCanonicalFileName: String };
    throw new Error(typescript.formatDiagnostics(faults, { ...host, getNewLine: () => "\n" }));
  }
  const rolldown = tool("rolldown/utils");
  if (rolldown) {
    const { code, errors } = rolldown.transformSync(file, source, { tsconfig: false });
    if (errors.length) throw errors[0];
    return code;
  }
  if (Module.stripTypeScriptTypes) return Module.stripTypeScriptTypes(source, { sourceUrl: file });
  throw new Error("nothing here runs TypeScript; install esbuild or typescript, or Node 22.13");
}

function resolved(name, file) {
  const own = ownFile(name, file);
  if (own) return fs.realpathSync(own);
  if (Module.isBuiltin(name)) return name;
  return require("node:url").fileURLToPath(resolveModule(name, pathToFileURL(file).href));
}
let resolveModule = (name, from) => pathToFileURL(Module.createRequire(from).resolve(name));

async function useModuleRules() {
  resolveModule = (await import("./resolve.mjs")).default;
}

async function build(folder, files) {
  await useModuleRules();
  const codes = {};
  const pending = new Set(files);
  for (const file of pending) {
    const code = TYPESCRIPT.test(file) ? (codes[file] = await transpile(file)) : read(file);
    for (const [, name] of code.matchAll(IMPORTED)) {
      try {
        const found = resolved(name, file);
        if (isOwn(found) && isFile(found)) pending.add(found);
      } catch {
        // It may stand in a comment. If it is needed, loading will say so.
      }
    }
  }
  fs.writeFileSync(path.join(folder, "codes.json"), JSON.stringify(codes));
}

/** Gives a function that imports a file. `additions` is code to append, by file. */
function importer(folder, additions = {}) {
  const built = path.join(folder, "codes.json");
  const codes = isFile(built) ? JSON.parse(read(built)) : {};
  const codeOf = (file) => (codes[file] ?? read(file)) + (additions[file] ?? "");
  const modules = new Map();

  Module._resolveFilename = (name, parent, ...rest) =>
    (parent?.filename && ownFile(name, parent.filename)) ||
    resolveInNode.call(Module, name, parent, ...rest);
  const loadInNode = Module._extensions[".js"];
  for (const ending of ENDINGS.filter((ending) => ending !== ".json")) {
    Module._extensions[ending] = (module, file) =>
      isOwn(file) ? module._compile(codeOf(file), file) : loadInNode(module, file);
  }

  function isCommon(file) {
    try {
      return /\.c?json$|\.cjs$/.test(file) || vm.compileFunction(codeOf(file), COMMON_NAMES);
    } catch (error) {
      if (!/import|export|await|already been declared/.test(error.message)) return true;
      return false;
    }
  }

  async function moduleOf(file) {
    if (isOwn(file) && !isCommon(file)) {
      const url = pathToFileURL(file).href;
      return new vm.SourceTextModule(codeOf(file), {
        identifier: file,
        initializeImportMeta: (meta) =>
          Object.assign(meta, { url, filename: file, dirname: path.dirname(file) }),
        importModuleDynamically: async (name) => evaluated(await locate(name, file)),
      });
    }
    const isLoadedHere = isOwn(file) || file.endsWith(".json");
    const names = isLoadedHere
      ? namesOf(require(file))
      : await import(path.isAbsolute(file) ? pathToFileURL(file) : file);
    return new vm.SyntheticModule(Object.keys(names), function () {
      for (const name of Object.keys(names)) this.setExport(name, names[name]);
    });
  }

  function cached(file) {
    if (!modules.has(file)) modules.set(file, moduleOf(file));
    return modules.get(file);
  }

  async function locate(name, file) {
    if (!name.startsWith(".") && !Module.isBuiltin(name)) await useModuleRules();
    return resolved(name, file);
  }

  async function evaluated(file) {
    const module = await cached(file);
    if (module.status === "unlinked") {
      await module.link(async (name, { identifier }) => cached(await locate(name, identifier)));
    }
    await module.evaluate();
    return module;
  }

  return async (file) => (await evaluated(file)).namespace;
}

function namesOf(exported) {
  return { ...exported, ...(exported?.__esModule ? {} : { default: exported }) };
}

async function main(command, folder, ...files) {
  if (command === "build") return build(folder, files);
  const load = importer(folder);
  for (const file of files) await load(file);
}

module.exports = { importer };
if (require.main === module) {
  main(...process.argv.slice(2)).catch((error) => {
    console.error(error.message);
    process.exit(1);
  });
}
