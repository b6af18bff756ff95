import { BUS, DESTINATION, SUBSCRIPTION } from '../../shared/api/values/paths.ts';
import { busOperations as buses } from '../../shared/operations/admin/buses.ts';
import { definitionOperations as definitions } from '../../shared/operations/admin/definitions.ts';
import { deploymentOperations as deployment } from '../../shared/operations/admin/deployment.ts';
import { destinationOperations as destinations } from '../../shared/operations/admin/destinations.ts';
import { engineOperations as engines } from '../../shared/operations/admin/engines.ts';
import { grantOperations as grants } from '../../shared/operations/admin/grants.ts';
import { journalOperations as journals } from '../../shared/operations/admin/journals.ts';
import { partOperations as parts } from '../../shared/operations/admin/parts.ts';
import { pointOperations as points } from '../../shared/operations/admin/points.ts';
import { userOperations as users } from '../../shared/operations/admin/users.ts';
import type { Operation } from '../../shared/operations/operation.ts';
import type { SettingsOperations } from '../../shared/operations/settings.ts';
import type { Versioned } from '../../shared/records/edits.ts';
import { type Route, route } from '../http/route.ts';

const withEtag = ({ view, etag, created }: Versioned<unknown>) => ({
  answer: view,
  status: created ? 201 : 200,
  headers: { etag },
});

function settingsAt(
  path: string,
  { view, show, put, modify, remove }: SettingsOperations,
): Route[] {
  const shown = { answer: view, reply: withEtag };
  const headers: Route['headers'] = ['If-Match', 'If-None-Match'];
  return [
    route('GET', path, show, shown),
    route('PUT', path, put, { ...shown, headers, statuses: [200, 201] }),
    route('PATCH', path, modify, { ...shown, headers }),
    ...(remove ? [route('DELETE', path, remove, { headers: ['If-Match'] })] : []),
  ];
}

const ENGINE = `${BUS}/engines/{engine}`;
const MEDIATION_POINT = `${DESTINATION}/mediation-points/{engine}`;
const USER = '/v1/users/{user}';

export const settingsRoutes = [
  route('GET', `${BUS}/destinations`, destinations.listDestinations),
  ...settingsAt(DESTINATION, destinations.destination),
  route('GET', `${DESTINATION}/subscriptions`, destinations.listSubscriptions),
  route('DELETE', `${DESTINATION}/retained`, destinations.clearRetained),
  ...settingsAt(SUBSCRIPTION, destinations.subscription),

  route('GET', '/v1/buses', buses.listBuses),
  ...settingsAt(BUS, buses.bus),
  ...Object.entries(parts).flatMap(([field, operations]) => [
    route('GET', `${BUS}/${field}`, operations.list as Operation),
    ...settingsAt(`${BUS}/${field}/{name}`, operations),
  ]),

  route('GET', `${BUS}/engines`, engines.listEngines),
  ...settingsAt(ENGINE, engines.engine),
  route('POST', `${ENGINE}/start`, engines.startEngine),
  route('POST', `${ENGINE}/stop`, engines.stopEngine),

  route('GET', `${DESTINATION}/points`, points.listPoints),
  route('PATCH', `${DESTINATION}/points/{engine}`, points.modifyQueuePoint),
  route('PATCH', MEDIATION_POINT, points.modifyMediationPoint),
  route('POST', `${MEDIATION_POINT}/start`, points.startMediationPoint),
  route('POST', `${MEDIATION_POINT}/stop`, points.stopMediationPoint),

  route('GET', `${BUS}/definitions`, definitions.listDefinitions),
  route('GET', `${BUS}/definitions/retained`, definitions.countRetained),

  route('GET', '/v1/caller', users.showCaller),
  route('GET', '/v1/users', users.listUsers),
  ...settingsAt(USER, users.user),
  route('GET', `${USER}/keys`, users.listKeys),
  route('POST', `${USER}/keys`, users.createKey, { statuses: [201] }),
  route('PATCH', `${USER}/keys/{id}`, users.modifyKey),
  route('DELETE', `${USER}/keys/{id}`, users.revokeKey),

  route('GET', `${BUS}/grants`, grants.listGrants),
  route('POST', `${BUS}/grants`, grants.grant, { statuses: [201] }),
  route('PATCH', `${BUS}/grants`, grants.changeGrants),
  route('DELETE', `${BUS}/grants/{id}`, grants.revokeGrant),

  ...settingsAt('/v1/deployment', deployment.deployment),
  route('GET', '/v1/audit', journals.readAuditTrail),
  route('GET', `${BUS}/audit`, journals.readBusAuditTrail),
  route('GET', `${BUS}/trace`, journals.trace),
];
