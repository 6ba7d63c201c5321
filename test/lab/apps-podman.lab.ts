import { describeApps } from './apps/life.ts';

describeApps('podman');
