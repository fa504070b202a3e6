import { effect } from "@preact/signals";
import { render } from "preact";
import { App } from "./App";
import { followServer, source } from "./data/documents";
import { onShortcut } from "./shell/shortcuts";
import { overview, selected } from "./state/shown";

render(<App />, document.getElementById("app")!);
addEventListener("keydown", onShortcut);
effect(() => {
  const parts = [selected.value?.name, overview.value.content?.project, "Provenance"];
  document.title = parts.filter(Boolean).join(" · ");
});
if (source.live) void followServer();
