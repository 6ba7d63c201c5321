// What `mesh import` asks of a node about containers that the mesh did not make.
import * as z from 'zod';
import type { Survey } from '../../link/host-calls.ts';
import { defineRoutes } from '../route.ts';

const node = z.string();
const container = z.object({ node, container: z.string().describe('Its name or id') });

const survey: z.ZodType<Survey> = z.object({
  runtime: z.enum(['docker', 'podman']),
  mountedOnDemand: z.array(z.string()).describe('Volumes that a driver mounts only while a container of theirs runs'),
  written: z.array(z.string()).describe('Files that it has added or changed outside its mounts'),
  bound: z.record(z.string(), z.string()).optional().describe('By volume, the folder that it only stands for'),
  files: z.array(z.string()).optional().describe('Sources of its binds that are no folders'),
});

export const importRoutes = defineRoutes({
  'GET /v1/nodes/{node}/compose-projects': {
    role: 'admin',
    summary: 'Each container on a node that Compose made',
    input: z.object({ node }),
    output: z.object({ items: z.array(z.object({ project: z.string(), container: z.string() })) }),
  },
  'GET /v1/nodes/{node}/containers/{container}': {
    role: 'admin',
    summary: "What the node's runtime says of a container and its image",
    input: container,
    output: z.object({ container: z.unknown(), image: z.unknown().optional() }),
  },
  'GET /v1/nodes/{node}/containers/{container}/survey': {
    role: 'admin',
    summary: 'What a take-over of a container has to mind. It goes by its id',
    input: container,
    output: survey,
  },
  'POST /v1/nodes/{node}/containers/{container}/retire': {
    role: 'admin',
    summary: 'Stop a container, by its id, and keep it from restarting',
    input: container,
    output: z.object({}),
  },
  'POST /v1/nodes/{node}/containers/{container}/reinstate': {
    role: 'admin',
    summary: 'Bring a retired container back, by its id. Refused until its successor is gone',
    input: container.extend({
      successor: z.string().describe('The assignment that was to replace it'),
      restart: z.string().describe('The restart policy that it had'),
      running: z.boolean(),
    }),
    output: z.object({}),
  },
  'GET /v1/assignments/{assignment}/rollout': {
    role: 'viewer',
    summary: "Whether an assignment's rollout on a node has failed",
    input: z.object({ assignment: z.string(), node }),
    output: z.object({ failed: z.boolean() }),
  },
});
