import { useEffect, useState } from 'preact/hooks';
import { busway } from '../api/client.ts';
import {
  credential,
  forgetCredential,
  isProxied,
  keepCredential,
  takeToken,
} from '../api/credential.ts';
import { useLoad } from '../api/hooks.ts';
import type { PagePath } from '../api/page-paths.ts';
import { Links } from '../ui/page.tsx';
import { useRoute } from '../ui/route.ts';
import { Failure } from '../ui/states.tsx';
import { Content } from './content.tsx';
import { Brand, SignIn } from './sign-in.tsx';

const OF_A_BUS = [
  'destinations',
  'exceptions',
  'trace',
  'engines',
  'links',
  'mediations',
  'bridges',
  'transports',
  'channels',
  'policies',
  'audit',
  'settings',
];
const OF_THE_DEPLOYMENT = ['buses', 'users', 'audit', 'settings'];

function Sidebar({ path, user, signOut }: { path: PagePath; user: string; signOut(): void }) {
  const bus = path[0] === 'buses' ? path[1] : undefined;
  return (
    <aside>
      <button type="button" class="skip" onClick={() => document.querySelector('main')?.focus()}>
        Skip to the page
      </button>
      <Brand />
      {bus && (
        <nav aria-label="Bus">
          <h2>
            Bus <strong>{bus}</strong>
          </h2>
          <Links path={['buses', bus]} names={OF_A_BUS} current={path[2] ?? 'destinations'} />
        </nav>
      )}
      <nav aria-label="Deployment">
        <h2>Deployment</h2>
        <Links
          path={[]}
          names={OF_THE_DEPLOYMENT}
          current={bus ? undefined : (path[0] ?? 'buses')}
        />
      </nav>
      <footer>
        <span>{user}</span>
        {!isProxied && (
          <button type="button" class="link" onClick={signOut}>
            Sign out
          </button>
        )}
      </footer>
    </aside>
  );
}

export function App() {
  takeToken();
  const { path, query } = useRoute();
  const [{ refusal }, setSession] = useState<{ refusal?: Error }>({});
  const key = credential();
  const caller = useLoad(key, () => busway.caller(), { isPaused: !key });

  function signIn(given: string): void {
    keepCredential(given);
    setSession({});
  }
  function signOut(why?: Error): void {
    forgetCredential();
    setSession({ refusal: why });
  }
  useEffect(
    () => addEventListener('signed-out', (event) => signOut((event as CustomEvent).detail)),
    [],
  );

  if (!key) return <SignIn error={refusal} signIn={signIn} />;
  if (!caller.value)
    return (
      <main class="sign-in">
        <Failure error={caller.error} retry={caller.reload} />
      </main>
    );
  return (
    <div class="shell">
      <Sidebar path={path} user={caller.value.user} signOut={() => signOut()} />
      <Content path={path} query={query} />
    </div>
  );
}
