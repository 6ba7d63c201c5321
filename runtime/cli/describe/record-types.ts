export { recordTypes, stageTypes, typeNamed } from '../../../resources/records/index.ts';
