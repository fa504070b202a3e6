/** Long names, which differ most at their ends. */

const TAIL_LENGTH = 12;

/** It wraps after a separator, and not in the middle of a word. */
export function WrappedName({ name }: { name: string }) {
  return <>{name.split(/(?<=[_./])(?![_./])/).flatMap((part) => [part, <wbr />])}</>;
}

/** On one line. If it must be cut, it is cut in the middle. */
export function CutName({ name }: { name: string }) {
  const letters = [...name];
  if (letters.length <= 2 * TAIL_LENGTH) return <span class="clip">{name}</span>;
  return (
    <>
      <span class="clip">{letters.slice(0, -TAIL_LENGTH).join("")}</span>
      <span>{letters.slice(-TAIL_LENGTH).join("")}</span>
    </>
  );
}
