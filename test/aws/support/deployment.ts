import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import { CloudFormationClient, DescribeStackResourcesCommand } from '@aws-sdk/client-cloudformation';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { S3Client } from '@aws-sdk/client-s3';
import {
  DescribeExecutionCommand,
  paginateGetExecutionHistory,
  SFNClient,
  StartExecutionCommand,
} from '@aws-sdk/client-sfn';
import { afterAll, afterEach, beforeAll, beforeEach, expect, inject } from 'vitest';
import { stringify } from 'yaml';
import type { OutputName } from '../../../infra/outputs.ts';
import { DynamoCheckpoints } from '../../../lambdas/adapters/aws/dynamo-stores.ts';
import { S3Store } from '../../../lambdas/adapters/aws/s3-store.ts';
import { parseManifest } from '../../support/manifest.ts';
import { ResolvedTemplate, stepOf } from '../../support/template.ts';
import { cdk } from './cdk.ts';
import { ROOT } from './environment.ts';
import type { DeployedFunction } from './function-pool.ts';
import { Gateway, noFaults } from './gateway.ts';
import { refusedCalls } from './refused-calls.ts';

const readJson = async (path: string) => JSON.parse(await readFile(path, 'utf8'));

/** The real app, deployed to moto by the real CDK. */
export class Deployment {
  readonly gateway = new Gateway(inject('ports'));
  readonly sfn = new SFNClient();
  folder!: string;
  template!: ResolvedTemplate;
  outputs!: Record<OutputName, string>;
  objects!: S3Store;
  checkpoints!: DynamoCheckpoints;
  /** A command that runs Node.js on Lambda's processor. Without one, this machine's DuckDB stands in for the layer. */
  layerRuntime: string[] | undefined;

  /** A project whose installed Landfall is deployed, in place of the checkout's. */
  project: string | undefined;

  constructor(readonly name: string) {}

  get manifestPath(): string {
    return join(this.folder, 'manifest.yaml');
  }

  async deploy(manifest: object, functionEnvironment: Record<string, string>, appContext = {}): Promise<void> {
    this.folder = await mkdtemp(join(tmpdir(), 'landfall-stack-'));
    const assembly = join(this.folder, 'cdk.out');
    await writeFile(this.manifestPath, stringify(manifest));
    const context = {
      ...(await readJson(join(ROOT, 'cdk.json'))).context,
      manifest: this.manifestPath,
      stackName: this.name,
      ...appContext,
      ...(!this.layerRuntime && { 'aws:cdk:bundling-stacks': [] }),
    };
    // CDK's own validation takes ten seconds to load. test/package runs it.
    const env = {
      ...process.env,
      CDK_VALIDATION: 'false',
      CDK_OUTDIR: assembly,
      CDK_CONTEXT_JSON: JSON.stringify(context),
    };
    const root = this.project ? join(this.project, 'node_modules', 'landfall') : ROOT;
    await promisify(execFile)(process.execPath, [join(root, 'dist', 'bin', 'app.js')], { env });
    const options = ['--app', assembly, '--method=direct', '--require-approval=never', '--outputs-file=outputs.json'];
    await cdk(inject('ports').moto, this.folder, 'deploy', ...options);

    this.outputs = (await readJson(join(this.folder, 'outputs.json')))[this.name];
    this.objects = new S3Store(new S3Client(), this.outputs.LandfallBucket);
    this.checkpoints = new DynamoCheckpoints(new DynamoDBClient(), this.outputs.LandfallCheckpointTable);
    const { StackResources } = await new CloudFormationClient().send(
      new DescribeStackResourcesCommand({ StackName: this.name }),
    );
    const names = Object.fromEntries(StackResources!.map((one) => [one.LogicalResourceId, one.PhysicalResourceId]));
    this.template = new ResolvedTemplate(await readJson(join(assembly, `${this.name}.template.json`)), names);

    const assetOf = ({ S3Key }: { S3Key: string }) => join(assembly, `asset.${S3Key.replace('.zip', '')}`);
    const [[, { Content }]] = this.template.all('AWS::Lambda::LayerVersion') as [[string, any]];
    const layer = {
      modules: join(this.layerRuntime ? join(assetOf(Content), 'nodejs') : ROOT, 'node_modules'),
      runtime: this.layerRuntime,
    };
    const functions = this.template.all('AWS::Lambda::Function').map(([id, properties]): [string, DeployedFunction] => [
      names[id],
      {
        name: properties.Description.replace('Landfall: ', ''),
        bundle: join(assetOf(properties.Code), 'index.mjs'),
        environment: {
          AWS_LAMBDA_FUNCTION_MEMORY_SIZE: String(properties.MemorySize),
          ...properties.Environment.Variables,
          ...functionEnvironment,
        },
        timeoutMs: properties.Timeout * 1000,
        layer: properties.Layers && layer,
        disks: join(this.folder, properties.Description.replace('Landfall: ', '')),
      },
    ]);
    for (const [, { Family, ContainerDefinitions }] of this.template.all('AWS::ECS::TaskDefinition')) {
      const [container] = ContainerDefinitions;
      this.gateway.fargate.definitions.set(Family, {
        step: stepOf(container),
        container,
        environment: { LANDFALL_WATCH_MS: this.layerRuntime ? '60000' : '1000' },
        // A real layer is for the task to fetch.
        modules: this.layerRuntime ? '' : layer.modules,
        runtime: this.layerRuntime,
        disks: join(this.folder, 'tasks'),
      });
    }
    await this.gateway.start(new Map(functions));
  }

  /** To the steps, a deploy of an edited entry is a new manifest asset. This saves running the CDK for each. */
  replaceManifest(manifest: object): Promise<void> {
    const { hostname, pathname } = new URL(this.outputs.LandfallManifest);
    const resolved = JSON.stringify(parseManifest(JSON.stringify(manifest), 'manifest.yaml'));
    return new S3Store(new S3Client(), hostname).put(pathname.slice(1), Buffer.from(resolved));
  }

  /** Starts an execution and waits for its end. */
  async execute(input: unknown) {
    const stateMachineArn = this.outputs.LandfallStateMachine;
    const started = await this.sfn.send(
      new StartExecutionCommand({ stateMachineArn, name: randomUUID(), input: JSON.stringify(input) }),
    );
    return this.ended(started.executionArn!);
  }

  async ended(executionArn: string) {
    for (;;) {
      const execution = await this.sfn.send(new DescribeExecutionCommand({ executionArn }));
      if (execution.status !== 'RUNNING') return execution;
      await setTimeout(150);
    }
  }

  /** Executes, and adds the summary of the run. */
  async run(input: unknown) {
    const execution = await this.execute(input);
    const planned = this.gateway.invocations.find(({ event }) => event.execution_arn === execution.executionArn);
    const runId: string = (planned!.reply as any).result.run_id;
    return { ...execution, runId, summary: await this.json(`runs/${runId}/summary.json`) };
  }

  async history(executionArn: string) {
    const events = [];
    for await (const page of paginateGetExecutionHistory({ client: this.sfn }, { executionArn }))
      events.push(...page.events!);
    return events;
  }

  async text(key: string): Promise<string | undefined> {
    const found = await this.objects.get(key);
    return found && Buffer.from(found.bytes).toString();
  }

  async json(key: string) {
    return JSON.parse((await this.text(key)) ?? 'null');
  }

  async keys(prefix: string): Promise<string[]> {
    const found = [];
    for await (const key of this.objects.list(prefix)) found.push(key);
    return found;
  }

  /** The dataset's current table, read as a consumer would. */
  async table(dataset: string): Promise<string | undefined> {
    const latest = await this.json(`latest/${dataset}.json`);
    return this.text(latest.files.find(({ key }: { key: string }) => key.endsWith('.csv')).key);
  }
}

/** Deploys a stack for one test file. moto does not enforce IAM, so every test ends with a check of the calls made. */
export function useDeployment(
  name: string,
  manifest: () => object | Promise<object>,
  functionEnvironment = {},
  appContext = {},
): Deployment {
  const stack = new Deployment(name);
  beforeAll(async () => stack.deploy(await manifest(), functionEnvironment, appContext));
  beforeEach(({ onTestFailed }) => {
    const { logs } = stack.gateway;
    const before = logs.length;
    onTestFailed(() =>
      console.error(
        logs
          .slice(before)
          .filter((line) => !/"INFO"|"_aws"/.test(line))
          .join('\n'),
      ),
    );
  });
  afterEach(() => {
    stack.gateway.intercept = noFaults;
    stack.gateway.interceptCall = undefined;
    expect(refusedCalls(stack.gateway.calls, stack.template)).toEqual([]);
  });
  afterAll(async () => {
    await stack.gateway.stop();
    await rm(stack.folder, { recursive: true, force: true });
  });
  return stack;
}
