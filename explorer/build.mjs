// Bundles the page into the Python package. With --check, fails if what is committed is out of date.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const OUTPUT = "../hooks/dbt_provenance/web/static";
const OPTIONS = {
  bundle: true,
  minify: true,
  write: false,
  legalComments: "none",
  target: ["chrome120", "firefox121", "safari17.4"],
  loader: { ".woff2": "dataurl" },
};

async function bundle(entry, extra = {}) {
  const result = await build({ ...OPTIONS, ...extra, entryPoints: [entry] });
  return result.outputFiles[0].text;
}

/** The licence of every package that the page needs at run time. */
function notices() {
  const { packages } = JSON.parse(readFileSync("package-lock.json", "utf8"));
  const shipped = Object.entries(packages).filter(([folder, about]) => folder && !about.dev);
  const sections = shipped.map(([folder, { version, license }]) => {
    const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
    const text = file ? readFileSync(`${folder}/${file}`, "utf8").replaceAll("\r", "").trim() : "";
    return `${folder.split("node_modules/").at(-1)} ${version} (${license})\n\n${text}`.trim();
  });
  const title = "The explorer's page contains these packages, each under its own licence.";
  return [title, ...sections].join(`\n\n${"=".repeat(78)}\n`) + "\n";
}

// The page is one file, so the worker's code travels inside it as a string.
const worker = await bundle("src/canvas/layout.worker.ts");
const files = {
  "explorer.js": await bundle("src/main.tsx", { define: { LAYOUT_WORKER: JSON.stringify(worker) } }),
  "explorer.css": await bundle("src/styles/index.css"),
  "THIRD_PARTY_LICENSES.txt": notices(),
};

mkdirSync(OUTPUT, { recursive: true });
for (const [name, text] of Object.entries(files)) {
  const path = `${OUTPUT}/${name}`;
  if (!process.argv.includes("--check")) {
    writeFileSync(path, text);
  } else if (!existsSync(path) || readFileSync(path, "utf8") !== text) {
    console.error(`${path} does not match its source. Run \`npm run build\` in explorer/ and commit it.`);
    process.exitCode = 1;
  }
}
