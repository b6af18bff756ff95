import type { ComponentChildren } from 'preact';
import { useEffect } from 'preact/hooks';
import type { PagePath } from '../api/page-paths.ts';
import { destinationAt } from '../api/page-paths.ts';
import { href } from './route.ts';
import { words } from './words.ts';

interface HeadingProps {
  title: string;
  /** What the page shows. The links above the title lead to what that is in. */
  path: PagePath;
  badges?: ComponentChildren;
  children?: ComponentChildren;
}

export function Heading({ title, path, badges, children }: HeadingProps) {
  useEffect(() => {
    document.title = `${title} · Busway`;
  }, [title]);
  return (
    <header class="heading">
      <nav aria-label="Breadcrumbs">
        {path.slice(0, -1).map((name, index) => (
          <a key={index} href={href(path.slice(0, index + 1))}>
            {index % 2 ? name : words(name)}
          </a>
        ))}
      </nav>
      <h1>{title}</h1>
      {badges}
      <div class="actions">{children}</div>
    </header>
  );
}

interface LinksProps {
  path: PagePath;
  names: string[];
  current?: string;
}

export const Links = ({ path, names, current }: LinksProps) => (
  <>
    {names.map((name) => (
      <a
        key={name}
        href={href([...path, name])}
        aria-current={name === current ? 'page' : undefined}
      >
        {words(name)}
      </a>
    ))}
  </>
);

/** To a destination on the bus that `path` is on, or to one of its subscriptions. */
export const SourceLink = ({
  path,
  to: { destination, subscription },
}: {
  path: PagePath;
  to: { destination: string; subscription?: string };
}) => (
  <a href={href(destinationAt(path, destination, subscription))}>
    {destination}
    {subscription && ` › ${subscription}`}
  </a>
);

/** What a form's named inputs hold, when it is submitted. */
export const onSubmitted = (use: (values: Record<string, string>) => void) => (event: Event) => {
  event.preventDefault();
  use(Object.fromEntries(new FormData(event.target as HTMLFormElement)) as Record<string, string>);
};
