/** The server's OpenAPI description, with a form to try each route. The stock viewers load from a CDN. */
import { useEffect, useState } from "preact/hooks";
import type { Loaded } from "../data/documents";
import { getJson, send } from "../data/live";
import { Await } from "../parts/controls";

const MOST_TO_SHOW = 50_000;
const EXAMPLE_QUERY = "{ datasets(limit: 5) { name upstream(depth: 1) { name } } }";

interface Operation {
  summary: string;
  description?: string;
  parameters?: {
    name: string;
    in: string;
    required?: boolean;
    description?: string;
    schema: { default?: unknown };
  }[];
}

interface Description {
  info: { title: string; description: string };
  paths: Record<string, Record<string, Operation>>;
}

export function ApiView() {
  const [loaded, setLoaded] = useState<Loaded<Description>>({});
  useEffect(() => {
    getJson<Description>("openapi.json").then(
      (content) => setLoaded({ content }),
      (error) => setLoaded({ error }),
    );
  }, []);
  return (
    <main class="page">
      <Await loaded={loaded}>
        {({ info, paths }) => (
          <div class="page-content api">
            <h1>{info.title}</h1>
            <p class="muted">
              {info.description} Its full description is <a href="openapi.json">openapi.json</a>.
            </p>
            {Object.entries(paths).flatMap(([path, methods]) =>
              Object.entries(methods).map(([method, operation]) => (
                <Route path={path} method={method} operation={operation} />
              )),
            )}
          </div>
        )}
      </Await>
    </main>
  );
}

function Route({ path, method, operation }: { path: string; method: string; operation: Operation }) {
  const [answer, setAnswer] = useState("");
  const isGraphql = path === "/graphql" && method === "post";
  const submit = async (event: SubmitEvent) => {
    event.preventDefault();
    const fields = [...new FormData(event.currentTarget as HTMLFormElement)] as [string, string][];
    const given = Object.fromEntries(fields.filter(([, value]) => value));
    setAnswer(await (isGraphql ? ask("graphql", given) : ask(addressOf(path, given))));
  };
  return (
    <details class="board">
      <summary>
        <b class="method">{method}</b> <code>{path}</code> <span class="muted">{operation.summary}</span>
      </summary>
      <form class="board-row" onSubmit={submit}>
        <p class="description">{operation.description}</p>
        {operation.parameters?.map(({ name, required, description, schema }) => (
          <label key={name}>
            <code>{name}</code>
            <input name={name} required={required} placeholder={String(schema.default ?? "")} />
            <span class="muted">{description}</span>
          </label>
        ))}
        {isGraphql && <textarea name="query" aria-label="Query" rows={5} defaultValue={EXAMPLE_QUERY} />}
        {(isGraphql || method === "get") && <button class="button primary">Send</button>}
        {answer && <pre class="code">{answer}</pre>}
      </form>
    </details>
  );
}

function addressOf(path: string, given: Record<string, string>): string {
  const query = new URLSearchParams(Object.entries(given).filter(([name]) => !path.includes(`{${name}}`)));
  const filled = path.slice(1).replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(given[name] ?? ""));
  return query.size ? `${filled}?${query}` : filled;
}

async function ask(address: string, body?: object): Promise<string> {
  try {
    const response = await send(address, body);
    const isJson = response.headers.get("Content-Type")?.includes("json");
    const text = isJson ? JSON.stringify(await response.json(), null, 2) : await response.text();
    return `${response.status} /${address}\n\n${text.slice(0, MOST_TO_SHOW)}`;
  } catch (error) {
    return (error as Error).message;
  }
}
