import type { Grant } from '../../shared/api/schemas/access.ts';
import { linkQueueName } from '../../shared/api/values/names.ts';
import { isGeneric } from '../../shared/api/values/profiles.ts';
import type { Role } from '../../shared/api/values/role-names.ts';
import { topicLevels } from '../../shared/api/values/topic-syntax.ts';
import { type Grantee, userOf } from '../common/grants.ts';
import type { CommandReport } from '../common/report.ts';
import type { QueueManager } from './manager.ts';
import { ObjectProfiles } from './object-profiles.ts';
import type { RecordEdit } from './profiles.ts';
import { QueueProfiles } from './queue-profiles.ts';
import { topicStringOf } from './topics.ts';

// An authority record is what one profile gives to one user or group. Each kind becomes grants in its own way.

interface Kind {
  edit(grantee: Grantee, edit: RecordEdit): void;
  /** The roles that these become. */
  standsFor(roles: Role[]): Role[];
}

const profiles = new WeakMap<
  QueueManager,
  { queues: QueueProfiles; models: ObjectProfiles; topics: ObjectProfiles }
>();

/** Made once all objects are defined. */
function profilesIn(manager: QueueManager) {
  const known = profiles.get(manager) ?? {
    queues: new QueueProfiles(manager),
    models: new ObjectProfiles(manager.modelQueues),
    topics: new ObjectProfiles(manager.topicStrings.keys()),
  };
  profiles.set(manager, known);
  return known;
}

function plain({ grants }: QueueManager, scope: Pick<Grant, 'destination'>): Kind {
  return {
    standsFor: (roles) => roles,
    edit(grantee, { verb, roles }) {
      for (const role of roles)
        grants[verb === 'add' ? 'add' : 'remove']({ ...grantee, role, ...scope });
    },
  };
}

function onTopics(manager: QueueManager, profile: string, report: CommandReport): Kind {
  const { grants, spaceName: destination } = manager;
  const { topics } = profilesIn(manager);
  manager.topicSpace();
  const strings = new Map(
    topics.coveredBy(profile).map((object) => [object, topicStringOf(manager, object, report)]),
  );
  for (const topic of strings.values()) if (topic) topicLevels('mq', topic);
  return {
    standsFor: (roles) => (strings.size > 0 ? roles : []),
    edit(grantee, edit) {
      for (const { object, role, isGranted } of topics.edit(grantee, profile, edit)) {
        const grant = { ...grantee, role, destination };
        grants[isGranted ? 'add' : 'remove']({ ...grant, topic: strings.get(object) });
        // A role on a topic counts only with the same role on its topic space.
        if (isGranted) grants.add(grant);
      }
    },
  };
}

/** To get from a model queue is to make a temporary one. */
function onModels(manager: QueueManager, profile: string): Kind {
  const { models } = profilesIn(manager);
  return {
    standsFor: (roles) => (roles.includes('receiver') ? ['creator'] : []),
    edit(grantee, edit) {
      if (!models.edit(grantee, profile, edit).some(({ role }) => role === 'receiver')) return;
      const isGranted = models.holdsAnywhere(grantee, 'receiver');
      manager.grants[isGranted ? 'add' : 'remove']({ ...grantee, role: 'creator' });
    },
  };
}

function kindsOf(manager: QueueManager, type: string, profile: string, report: CommandReport) {
  if (type === 'QMGR') return [plain(manager, {})];
  if (type === 'TOPIC') return [onTopics(manager, profile, report)];
  if (manager.modelQueues.has(profile)) return [onModels(manager, profile)];
  if (!manager.find(profile) && manager.bus.links?.[profile])
    return [plain(manager, { destination: linkQueueName(profile) })];
  const onQueues: Kind = {
    standsFor: (roles) => roles,
    edit: (grantee, edit) => profilesIn(manager).queues.edit(grantee, profile, edit, report),
  };
  return isGeneric(profile) ? [onQueues, onModels(manager, profile)] : [onQueues];
}

/** The records that one command names. */
export function authorityRecord(
  manager: QueueManager,
  { type, profile, grantees }: { type: string; profile: string; grantees: Grantee[] },
  report: CommandReport,
) {
  const kinds = kindsOf(manager, type, profile, report);
  return {
    standsFor: (roles: Role[]) => kinds[0]?.standsFor(roles) ?? [],
    edit(verb: RecordEdit['verb'], roles: Role[] = []): void {
      for (const grantee of grantees) {
        if (verb === 'add' && grantee.user) userOf(manager.session, grantee.user, report);
        for (const kind of kinds) kind.edit(grantee, { verb, roles });
      }
    },
  };
}
