// The `largeSteps` prop: its defaults, and the sizes that Fargate accepts.
import type { aws_ecs as ecs } from 'aws-cdk-lib';
import { refuse } from './refuse.ts';

export interface LargeSteps {
  /**
   * vCPUs: 1, 2, 4, 8 or 16. Most of a step's work uses one.
   * @default 2, or the fewest that Fargate allows with `memory`
   */
  readonly cpu?: number;

  /**
   * GiB of memory, in a size that Fargate allows with `cpu`.
   * @default 4 for each vCPU
   */
  readonly memory?: number;

  /**
   * GiB of disk, from 21 to 200. A table needs up to 3.5 times its size as CSV.
   * @default 200
   */
  readonly disk?: number;

  /**
   * The longest that one step may take, from 1 to 48.
   * @default 6
   */
  readonly hours?: number;

  /**
   * An arm64 image with glibc and Node.js 24, such as a copy of the default in your own registry.
   * @default public.ecr.aws/docker/library/node:24-bookworm-slim
   */
  readonly image?: ecs.ContainerImage;
}

export type TaskSize = Required<Omit<LargeSteps, 'image'>> & Pick<LargeSteps, 'image'>;

type Range = { least: number; most: number; step?: number };

/** Fargate has smaller sizes too, but a task with less memory than a Lambda's 3 GB would gain nothing. */
const MEMORY_BY_CPU = new Map<number, Range>([
  [1, { least: 4, most: 8 }],
  [2, { least: 4, most: 16 }],
  [4, { least: 8, most: 30 }],
  [8, { least: 16, most: 60, step: 4 }],
  [16, { least: 32, most: 120, step: 8 }],
]);
const DISK = { least: 21, most: 200 };
const HOURS = { least: 1, most: 48 };
const FIELDS = ['cpu', 'memory', 'disk', 'hours', 'image'];

function requireIn({ least, most, step = 1 }: Range, name: string, value: number, unit: string): void {
  if (Number.isInteger(value) && value >= least && value <= most && value % step === 0) return;
  const kind = step === 1 ? 'a whole number' : `a multiple of ${step}`;
  refuse(`largeSteps.${name} is ${JSON.stringify(value)}. Give ${kind} from ${least} to ${most}, in ${unit}.`);
}

/** Undefined if every step stays in Lambda. */
export function taskSizeOf(prop: boolean | LargeSteps = false): TaskSize | undefined {
  if (prop === false) return undefined;
  const given = prop === true ? {} : prop;
  if (typeof given !== 'object' || given === null) refuse('largeSteps must be true, false or { cpu, memory, disk }.');
  const unknown = Object.keys(given).find((field) => !FIELDS.includes(field));
  if (unknown) refuse(`largeSteps has no field ${unknown}. Its fields are ${FIELDS.join(', ')}.`);
  if (typeof given.image === 'string')
    refuse('largeSteps.image must be an ecs.ContainerImage, such as fromEcrRepository gives.');

  const [enough = 16] = [...MEMORY_BY_CPU].find(([cpu, { most }]) => cpu >= 2 && most >= (given.memory ?? 0)) ?? [];
  const { cpu = enough, memory = 4 * cpu, disk = DISK.most, hours = 6 } = given;
  const memories =
    MEMORY_BY_CPU.get(cpu) ?? refuse(`largeSteps.cpu is ${JSON.stringify(cpu)}. Give 1, 2, 4, 8 or 16, in vCPUs.`);
  requireIn(memories, 'memory', memory, `GiB, as Fargate allows with cpu: ${cpu}`);
  requireIn(DISK, 'disk', disk, 'GiB');
  requireIn(HOURS, 'hours', hours, 'hours');
  return { ...given, cpu, memory, disk, hours };
}
