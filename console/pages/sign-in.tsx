import { isProxied } from '../api/credential.ts';
import { onSubmitted } from '../ui/page.tsx';
import { Failure } from '../ui/states.tsx';

export const Brand = () => (
  <a class="brand" href="#/">
    <img src="icon.svg" alt="" />
    Busway
  </a>
);

export function SignIn({ error, signIn }: { error?: Error; signIn(key: string): void }) {
  return (
    <main class="sign-in">
      <form class="card stack" onSubmit={onSubmitted(({ key = '' }) => signIn(key.trim()))}>
        <Brand />
        {isProxied ? (
          <p>
            To come in, open the whole address that <code>busway console</code> printed.
          </p>
        ) : (
          <>
            <label for="key">API key</label>
            <input
              id="key"
              name="key"
              type="password"
              required
              autofocus
              autocomplete="off"
              pattern="\s*[!-~]+\s*"
            />
            <p class="help">
              The first key is in <code>admin.key</code>, in the broker's data folder. This tab
              keeps it until you close it or sign out.
            </p>
            <button type="submit" class="solid">
              Sign in
            </button>
          </>
        )}
        <Failure error={error} />
      </form>
    </main>
  );
}
