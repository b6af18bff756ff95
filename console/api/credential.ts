// The API key, or the token of `busway console`. It lasts only as long as the tab.

const ITEM = 'busway.credential';

/** `busway console` serves the page at the root, and calls the broker with its own credentials. */
export const isProxied = location.pathname === '/';

export const credential = () => sessionStorage.getItem(ITEM) ?? undefined;
export const keepCredential = (value: string) => sessionStorage.setItem(ITEM, value);
export const forgetCredential = () => sessionStorage.removeItem(ITEM);

/** Moves the token out of the address bar, where it could be seen or copied. */
export function takeToken(): void {
  const [, token] = /^#token=([\w-]+)$/.exec(location.hash) ?? [];
  if (!token || !isProxied) return;
  keepCredential(token);
  history.replaceState(null, '', '#/');
}
