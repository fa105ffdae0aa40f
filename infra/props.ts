import { type aws_ec2 as ec2, type aws_kms as kms, type aws_sns as sns, type Duration, Token } from 'aws-cdk-lib';
import type { Manifest } from '../lambdas/manifest/schema.ts';
import type { LargeSteps } from './large-steps.ts';
import { checkRawExpiry } from './raw-expiry.ts';
import { refuse } from './refuse.ts';

export interface LandfallProps {
  /** The path of the manifest. It is read and checked at synthesis. */
  readonly manifest: string;

  /**
   * Encrypts the bucket and both tables. An imported key's policy must let the account's IAM policies grant its use,
   * and must itself admit any `readerAccounts`.
   * @default keys that S3 and DynamoDB manage
   */
  readonly encryptionKey?: kms.IKey;

  /**
   * Sends every request to a source from this VPC's private subnets, and so from its NAT gateways' addresses.
   * With `proxy`, isolated subnets serve too. They need endpoints for S3, DynamoDB and Secrets Manager.
   * Give any VPC an S3 gateway endpoint, or uploads pay for NAT too.
   * @default Lambda's own network, whose addresses change
   */
  readonly vpc?: ec2.IVpc;

  /**
   * Sends every request to a source through this HTTP proxy, except to the hosts in `except` (as in NO_PROXY).
   * @default no proxy
   */
  readonly proxy?: { readonly url: string; readonly except?: readonly string[] };

  /**
   * How many datasets one run works on at a time. Each takes one concurrent Lambda invocation, of which a new
   * account has 10. A throttled step waits and retries.
   * @default 5
   */
  readonly concurrency?: number;

  /**
   * Where raw bytes move after 30 days. Each of these classes reads at once, so replay keeps working.
   * S3 does not move objects under 128 KB.
   * @default they stay in S3 Standard
   */
  readonly rawStorageClass?: 'INTELLIGENT_TIERING' | 'STANDARD_IA' | 'GLACIER_IR';

  /**
   * Removes raw bytes, quarantine samples and staged copies after a number of days, by source (`bls`) or dataset
   * (`bls/cpi`), with its tables. The dataset may have left the manifest.
   * What has expired cannot be replayed. Published tables stay. A dataset cannot outlast its source's expiry,
   * and a run needs its staged copies for 8 days.
   * @default raw bytes are kept for good
   */
  readonly rawExpiry?: Readonly<Record<string, Duration>>;

  /**
   * Receives the alarms, and the messages that name the dataset and the cause. Its policy, and its key's if it is
   * encrypted, must let CloudWatch publish. An encrypted topic must also admit this stack's roles.
   * @default a new topic with no subscribers
   */
  readonly alarmTopic?: sns.ITopic;

  /**
   * IDs of other AWS accounts that may read published data, as under `grantRead`.
   * @default none
   */
  readonly readerAccounts?: readonly string[];

  /**
   * The name of a Glue database to create, with one table for each dataset, always on its current rows.
   * Every dataset then publishes Parquet beside its CSV. No other stack in the account and Region may have the name.
   * @default no catalog
   */
  readonly athenaDatabase?: string;

  /**
   * With `false` the stack starts nothing by itself: no entry's `schedule`, and no check for overdue data.
   * @default true
   */
  readonly schedules?: boolean;

  /**
   * Runs a step that does not fit a Lambda as a Fargate task, so that a table may have 50 GB. Nothing is billed
   * between tasks. `true` means `{ cpu: 2, memory: 8, disk: 200, hours: 6 }`, in vCPUs and GiB.
   * @default such a step fails, and a table ends at about 2.5 GB
   */
  readonly largeSteps?: boolean | LargeSteps;
}

const RAW_STORAGE_CLASSES = ['INTELLIGENT_TIERING', 'STANDARD_IA', 'GLACIER_IR'];

/** A token has no value until the deploy, so it passes. */
const isNot = (form: RegExp, text: string | undefined): boolean =>
  text !== undefined && !Token.isUnresolved(text) && !form.test(text);

/** Refuses at synthesis what would otherwise fail in the middle of a deploy, or silently do nothing. */
export function checkProps(props: LandfallProps, manifest: Manifest): void {
  const { concurrency = 1, rawStorageClass, rawExpiry = {}, readerAccounts = [], athenaDatabase } = props;
  // Step Functions would take 0 to mean 10,000.
  if (!Number.isInteger(concurrency) || concurrency < 1 || concurrency > 10_000) {
    refuse(`concurrency is ${concurrency}. Give a whole number from 1 to 10,000.`);
  }
  if (rawStorageClass !== undefined && !RAW_STORAGE_CLASSES.includes(rawStorageClass)) {
    refuse(`rawStorageClass is ${rawStorageClass}. Give one that reads at once: ${RAW_STORAGE_CLASSES.join(', ')}.`);
  }
  for (const account of readerAccounts) {
    if (isNot(/^\d{12}$/, account)) {
      refuse(`readerAccounts has ${account}. An account ID is 12 digits.`);
    }
  }
  if (isNot(/^[a-z][a-z0-9_]{0,254}$/, athenaDatabase)) {
    refuse(`athenaDatabase is "${athenaDatabase}". Start with a letter, and use lower-case letters, digits and _.`);
  }
  if (isNot(/^https?:\/\/[^@/\s]+\/?$/, props.proxy?.url)) {
    refuse('proxy.url must be http://HOST:PORT, without a login: a template is no place for a password.');
  }
  // A context value is text, and "false" would count as true.
  if (typeof (props.schedules ?? true) !== 'boolean') refuse('schedules must be true or false, without quotes.');
  checkNetwork(props);
  checkRawExpiry(rawExpiry, manifest.datasets);
}

function checkNetwork({ vpc, proxy, largeSteps }: LandfallProps): void {
  if (!vpc || vpc.privateSubnets.length > 0) return;
  if (!proxy || vpc.isolatedSubnets.length === 0)
    refuse('vpc has no private subnets with a NAT gateway. Add some, or give it isolated subnets and set proxy.');
  if (largeSteps === true || (largeSteps && !largeSteps.image))
    refuse('A task cannot pull a public image from isolated subnets. Set largeSteps.image to a copy in your own ECR.');
}
