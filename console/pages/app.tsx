import { useEffect, useState } from 'preact/hooks';
import { get, type Place } from '../api/call.ts';
import {
  credential,
  forgetCredential,
  isProxied,
  keepCredential,
  takeToken,
} from '../api/credential.ts';
import { useLoad } from '../api/hooks.ts';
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

function Sidebar({ place, user, signOut }: { place: Place; user: string; signOut(): void }) {
  const bus = place[0] === 'buses' ? place[1] : undefined;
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
          <Links place={['buses', bus]} names={OF_A_BUS} current={place[2] ?? 'destinations'} />
        </nav>
      )}
      <nav aria-label="Deployment">
        <h2>Deployment</h2>
        <Links
          place={[]}
          names={OF_THE_DEPLOYMENT}
          current={bus ? undefined : (place[0] ?? 'buses')}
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
  const { place, query } = useRoute();
  const [{ refusal }, setSession] = useState<{ refusal?: Error }>({});
  const key = credential();
  const caller = useLoad(key, () => get<{ user: string }>(['caller']), { isPaused: !key });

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
      <Sidebar place={place} user={caller.value.user} signOut={() => signOut()} />
      <Content place={place} query={query} />
    </div>
  );
}
