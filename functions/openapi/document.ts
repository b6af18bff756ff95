import type { Route } from '../http/route.ts';
import { type Refer, withNamedSchemas } from './components.ts';
import { errorResponses } from './errors.ts';
import { operationOf } from './operation.ts';
import { tags } from './tags.ts';

function pathsOf(routes: Route[], refer: Refer) {
  const paths: Record<string, object> = {};
  for (const route of routes) {
    const method = route.method.toLowerCase();
    paths[route.path] = { ...paths[route.path], [method]: operationOf(route, refer) };
  }
  return paths;
}

export function openApiDocument(routes: Route[]) {
  const { paths, responses, schemas } = withNamedSchemas((refer) => ({
    paths: pathsOf(routes, refer),
    responses: errorResponses(refer),
  }));
  return {
    openapi: '3.1.0',
    info: {
      title: 'Busway',
      version: '1',
      description:
        'Generated from the schemas that validate requests: do not edit it. Enumerations are accepted in any letter case.',
    },
    security: [{ apiKey: [] }],
    tags,
    paths,
    components: {
      securitySchemes: { apiKey: { type: 'http', scheme: 'bearer' } },
      responses,
      schemas,
    },
  };
}
