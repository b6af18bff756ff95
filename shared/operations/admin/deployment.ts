import * as z from 'zod/mini';
import { requireToAdminister } from '../../access/require-role.ts';
import { rightsOf } from '../../access/rights.ts';
import { deploymentEdit, deploymentView } from '../../api/schemas/access.ts';
import { saveDeployment, showDeployment } from '../../catalog/deployment.ts';
import { NO_INPUT, ON_THE_DEPLOYMENT, operation } from '../operation.ts';
import { only, settingsOperations } from '../settings.ts';

export const deploymentOperations = {
  health: operation({
    name: 'health',
    summary: 'Check that the broker answers',
    params: ON_THE_DEPLOYMENT,
    access: 'anyone',
    input: NO_INPUT,
    output: z.object({ status: z.literal('ok') }),
    audit: false,
    run: async () => ({ status: 'ok' as const }),
  }),
  deployment: settingsOperations({
    noun: 'Deployment',
    isAlwaysAudited: true,
    params: ON_THE_DEPLOYMENT,
    access: only('adminOrAuditor'),
    view: deploymentView,
    edit: deploymentEdit,
    split: (settings) => ({ settings, given: {}, actual: {} }),
    show: ({ broker }) => showDeployment(broker),
    async save({ broker, caller }, edit) {
      const rights = await rightsOf(broker, caller);
      return saveDeployment(broker, edit, (changed) => requireToAdminister(rights, changed));
    },
  }),
};
