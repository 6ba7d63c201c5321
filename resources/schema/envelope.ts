import * as z from 'zod';
import { fields, map } from './fields.ts';
import { API_VERSION, KINDS } from '../kinds/index.ts';
import { labelKey, labelValue, name } from './words.ts';

export const head = {
  apiVersion: z.literal(API_VERSION).describe('The version of this format.'),
  kind: z.enum(KINDS).describe('What sort of resource it is.'),
  metadata: fields({
    name: name.describe('A DNS label, unique within its kind.'),
    labels: map(labelKey, labelValue).describe('For selectors, and for `mesh get -l`.'),
  }).describe('Its name and labels.'),
};

/** What every resource has around its `spec`. */
export const envelope = fields({ ...head, spec: z.unknown().optional() });
