/** Elements are separated by dots: `*` is any one of them, and a final `>` is one or more. */
export function matchesPattern(pattern: string, name: string): boolean {
  const wanted = pattern.split('.');
  const elements = name.split('.');
  const isOpen = wanted.at(-1) === '>';
  if (isOpen ? elements.length < wanted.length : elements.length !== wanted.length) return false;
  return wanted.every((element, index) => isWildcard(element) || element === elements[index]);
}

export const isWildcard = (element: string) => element === '*' || element === '>';
