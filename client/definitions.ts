import type { Administration } from '../shared/api/definitions/administration.ts';
import type { ApplyResult } from '../shared/api/definitions/apply.ts';
import type { DefinitionsOptions } from '../shared/api/definitions/manage.ts';
import type { Plan } from '../shared/api/definitions/plan.ts';
import type { Definitions } from '../shared/api/schemas/definitions.ts';
import { nameToPath } from '../shared/validation/path-names.ts';
import type { Connection } from './admin/connection.ts';

// Only a program that manages definitions pays for loading their schemas.
const manage = () => import('../shared/api/definitions/manage.ts');

/** A whole deployment's settings, as one document. */
export class DefinitionsClient {
  /** Calls any of the broker's administrative routes. */
  readonly administration: Administration;

  constructor(connection: Connection) {
    this.administration = ({ path, params = {}, ...call }) =>
      connection.call({
        ...call,
        path: path.replace(/\{(\w+)\}/g, (_, name) => nameToPath(params[name] ?? '')),
      });
  }

  /** What `apply` would do. */
  async plan(definitions: Definitions, options?: DefinitionsOptions): Promise<Plan> {
    return (await manage()).planDefinitions(this.administration, definitions, options);
  }

  /** Does all that the broker allows. If it refuses any step, this rejects with an `ApplyError` afterwards. */
  async apply(definitions: Definitions, options?: DefinitionsOptions): Promise<Plan & ApplyResult> {
    const result = await (await manage()).applyDefinitions(
      this.administration,
      definitions,
      options,
    );
    if (result.failures.length > 0) throw new ApplyError(result);
    return result;
  }

  /** The named buses or, by default, the whole deployment. */
  async export(buses?: string[]): Promise<Definitions> {
    return (await manage()).exportDefinitions(this.administration, buses);
  }
}

export class ApplyError extends Error {
  override readonly name = 'ApplyError';
  readonly result: Plan & ApplyResult;

  constructor(result: Plan & ApplyResult) {
    super(
      `The broker refused ${result.failures.length} of ${result.steps.length} steps. The first: ${result.failures[0]?.detail}`,
    );
    this.result = result;
  }
}
