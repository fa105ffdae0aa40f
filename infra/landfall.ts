import {
  aws_iam as iam,
  type aws_s3 as s3,
  type aws_s3_assets as assets,
  type aws_sns as sns,
  type aws_stepfunctions as sfn,
  CfnOutput,
  Stack,
} from 'aws-cdk-lib';
import { Construct } from 'constructs';
import { requireCertificates } from '../lambdas/manifest/certificates.ts';
import { readManifest } from '../lambdas/manifest/load.ts';
import { requireContact } from '../lambdas/manifest/schema.ts';
import { withParquet } from '../lambdas/manifest/with-parquet.ts';
import { manifestAsset } from './assets.ts';
import { Catalog } from './catalog.ts';
import { Functions } from './functions.ts';
import { taskSizeOf } from './large-steps.ts';
import { addAlarms, addDashboard, createAlarmTopic } from './monitoring.ts';
import { acknowledgeNagFindings } from './nag.ts';
import { type OutputName, OUTPUTS } from './outputs.ts';
import { checkProps, type LandfallProps } from './props.ts';
import { refuse } from './refuse.ts';
import { Schedules } from './schedules.ts';
import { Storage } from './storage.ts';
import { Workflow } from './workflow.ts';

const DEFAULT_CONCURRENCY = 5;

/** The whole pipeline for one manifest. Its construct ID is part of the bucket's identity, so never change it. */
export class Landfall extends Construct {
  /** The store. It is retained when the stack is removed. */
  readonly bucket: s3.IBucket;
  /** Each execution is a run, and `{}` runs every enabled dataset. */
  readonly stateMachine: sfn.IStateMachine;
  /** Gets the alarms and their messages. */
  readonly alarmTopic: sns.ITopic;
  readonly #storage: Storage;
  readonly #manifest: assets.Asset;
  readonly #catalog: Catalog | undefined;

  constructor(scope: Construct, id: string, props: LandfallProps) {
    super(scope, id);
    const stack = Stack.of(this);
    if (
      stack.node.findAll().some((other) => other instanceof Landfall && other !== this && Stack.of(other) === stack)
    ) {
      refuse('A stack holds one Landfall, since secrets and --stack go by its name.');
    }
    const { manifest, plugins } = readManifest(props.manifest, { contact: process.env.LANDFALL_CONTACT });
    requireContact(manifest);
    requireCertificates(manifest);
    checkProps(props, manifest);

    const storage = new Storage(this, 'Storage', props, manifest.datasets);
    const catalog = props.athenaDatabase === undefined ? undefined : new Catalog(this, 'Catalog', props.athenaDatabase);
    const deployedManifest = manifestAsset(this, catalog ? withParquet(manifest) : manifest);
    const alarmTopic = props.alarmTopic ?? createAlarmTopic(this);
    const secretPrefix = `landfall/${stack.stackName}/`;
    const functions = new Functions(this, 'Functions', {
      storage,
      manifest: deployedManifest,
      alarmTopic,
      secretPrefix,
      catalog,
      vpc: props.vpc,
      proxy: props.proxy,
      datasets: manifest.datasets,
      plugins,
      taskSize: taskSizeOf(props.largeSteps),
    });
    // If another stack has the database, the deploy fails before any function may write to it.
    if (catalog) functions.node.addDependency(catalog);
    const { stateMachine } = new Workflow(this, 'Workflow', {
      storage,
      functions: functions.byName,
      tasks: functions.tasks,
      concurrency: props.concurrency ?? DEFAULT_CONCURRENCY,
    });
    const { deadLetters } = new Schedules(this, 'Schedules', {
      // Data that nothing fetches is not overdue, so the freshness check goes with the schedules.
      datasets: props.schedules === false ? [] : manifest.datasets,
      stateMachine,
      freshnessCheck: functions.byName.freshness,
    });
    const alarms = addAlarms(this, { stateMachine, deadLetters, topic: alarmTopic });
    addDashboard(this, alarms, functions.logGroup);

    this.#storage = storage;
    this.#manifest = deployedManifest;
    this.#catalog = catalog;
    this.bucket = storage.bucket;
    this.stateMachine = stateMachine;
    this.alarmTopic = alarmTopic;
    for (const account of props.readerAccounts ?? []) this.grantRead(new iam.AccountPrincipal(account));

    const outputs: Record<OutputName, string | undefined> = {
      LandfallBucket: storage.bucket.bucketName,
      LandfallCheckpointTable: storage.checkpoints.tableName,
      LandfallStateMachine: stateMachine.stateMachineArn,
      LandfallManifest: deployedManifest.s3ObjectUrl,
      LandfallRawExpiry: JSON.stringify(
        Object.fromEntries(Object.entries(props.rawExpiry ?? {}).map(([name, after]) => [name, after.toDays()])),
      ),
      LandfallAthenaDatabase: props.athenaDatabase,
      LandfallAlarmTopic: alarmTopic.topicArn,
      LandfallSecretPrefix: secretPrefix,
      LandfallLogGroup: functions.logGroup.logGroupName,
    };
    for (const key of Object.keys(OUTPUTS) as OutputName[]) {
      const value = outputs[key];
      if (value !== undefined) new CfnOutput(this, key, { key, value, description: OUTPUTS[key] });
    }
    acknowledgeNagFindings(this);
  }

  /** Lets `grantee` read published data: `current/`, `latest/`, `commits/`, the tables that they name, `iceberg/` and any catalog. Not raw bytes. */
  grantRead(grantee: iam.IGrantable): iam.Grant {
    const files = this.#storage.grantReadPublished(grantee);
    return this.#catalog ? files.combine(this.#catalog.grantRead(grantee)) : files;
  }

  /** Lets `grantee` run `landfall plan --stack`: it reads the whole bucket, raw bytes too, and can write or start nothing. */
  grantPlan(grantee: iam.IGrantable): iam.Grant {
    const stack = Stack.of(this);
    const resourceArns = [stack.formatArn({ service: 'cloudformation', resource: `stack/${stack.stackName}/*` })];
    const outputs = iam.Grant.addToPrincipal({ grantee, actions: ['cloudformation:DescribeStacks'], resourceArns });
    return this.#storage.grantReadAll(grantee).combine(outputs);
  }

  /** Lets `grantee` run `landfall copy` from or into this stack. It reads and adds to the whole bucket, and deletes no data. */
  grantCopy(grantee: iam.IGrantable): iam.Grant {
    const manifest = this.#manifest.bucket.arnForObjects(this.#manifest.s3ObjectKey);
    return this.grantPlan(grantee)
      .combine(this.#storage.grantAdd(grantee))
      .combine(iam.Grant.addToPrincipal({ grantee, actions: ['s3:GetObject'], resourceArns: [manifest] }))
      .combine(this.stateMachine.grant(grantee, 'states:ListExecutions'));
  }

  /**
   * Lets a role or a user run `landfall purge`, `prune` and `copy`. Nobody else can delete raw bytes or commits. The
   * bucket's policy names its ARN, so import a role of another stack with `Role.fromRoleArn`.
   */
  grantPurge(principal: iam.IRole | iam.IUser): iam.Grant {
    const arn = 'roleArn' in principal ? principal.roleArn : principal.userArn;
    const files = this.grantCopy(principal).combine(this.#storage.grantErase(principal, arn));
    return this.#catalog ? files.combine(this.#catalog.grantDelete(principal)) : files;
  }
}
