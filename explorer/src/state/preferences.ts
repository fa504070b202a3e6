/** Choices that belong to the reader, not to a link. */
import { effect, signal } from "@preact/signals";

const THEME_KEY = "provenance-theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

export const dark = signal((storedTheme() ?? (systemIsDark.matches ? "dark" : "light")) === "dark");
export const treeIsOpen = signal(innerWidth >= 1200);
export const dialog = signal<"search" | "keys" | null>(null);

systemIsDark.addEventListener("change", () => storedTheme() ?? (dark.value = systemIsDark.matches));
effect(() => void (document.documentElement.dataset.theme = dark.value ? "dark" : "light"));

export function switchTheme(): void {
  dark.value = !dark.value;
  try {
    localStorage.setItem(THEME_KEY, dark.value ? "dark" : "light");
  } catch {
    // A sandboxed frame has no storage. The choice then lasts until the page closes.
  }
}

function storedTheme(): string | null {
  try {
    return localStorage.getItem(THEME_KEY);
  } catch {
    return null;
  }
}
