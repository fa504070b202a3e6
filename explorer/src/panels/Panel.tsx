import { X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { IconButton } from "../parts/controls";
import { WrappedName } from "../parts/Name";

interface Props {
  kicker: ComponentChildren;
  title: string;
  onClose: () => void;
  /** What stays in place while the body scrolls. */
  header?: ComponentChildren;
  children: ComponentChildren;
}

export function Panel({ kicker, title, onClose, header, children }: Props) {
  return (
    <aside class="panel" aria-label={title}>
      <header>
        <div class="panel-top">
          <div class="kicker">{kicker}</div>
          <IconButton icon={X} label="Close the panel" onClick={onClose} />
        </div>
        <h2>
          <WrappedName name={title} />
        </h2>
        {header}
      </header>
      <div class="panel-body" key={title}>
        {children}
      </div>
    </aside>
  );
}
