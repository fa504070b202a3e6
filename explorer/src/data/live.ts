/** Documents from a running `dbt-provenance serve`. */
import { parametersOf, Refusal, type Source } from "./contract";

const TOKEN_KEY = "provenance-token";

export const token = {
  get: () => sessionStorage.getItem(TOKEN_KEY),
  set: (value: string) => sessionStorage.setItem(TOKEN_KEY, value),
  clear: () => sessionStorage.removeItem(TOKEN_KEY),
};

/** `path` is relative, so that the page also works behind a proxy's prefix. */
export async function send(path: string, body?: object): Promise<Response> {
  const headers = new Headers(body && { "Content-Type": "application/json" });
  if (token.get()) headers.set("Authorization", `Bearer ${token.get()}`);
  try {
    return await fetch(path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) });
  } catch {
    throw new Refusal("The server does not answer. Is dbt-provenance serve still running?");
  }
}

export async function getJson<T>(path: string): Promise<T> {
  const response = await send(path);
  if (response.ok) return response.json();
  const problem = await response.json().catch(() => ({}));
  throw new Refusal(problem.detail ?? `The server answered ${response.status}.`, response.status);
}

export const liveSource: Source = {
  live: true,
  load: (kind, query) => getJson(`page/${kind}?${new URLSearchParams(parametersOf(query))}`),
};
