import { Duration, aws_iam as iam, aws_kms as kms } from 'aws-cdk-lib';
import { Match, Template } from 'aws-cdk-lib/assertions';
import { describe, expect, it } from 'vitest';
import { checkRawExpiry, rawExpiryRules } from '../../infra/raw-expiry.ts';
import { addLandfallStack } from '../../infra/stack.ts';
import { isAllowed, type Statement } from '../support/iam.ts';
import { parseManifest } from '../support/manifest.ts';
import { manifestFile, newApp, synthesize } from './synthesize.ts';

const BUCKET = 'arn:aws:s3:::LandfallStorageBucket87DDA8DC';
const plain = synthesize();

it('keeps the logical IDs of what holds state, and retains it unless the first deploy rolls back', () => {
  // A new ID makes CloudFormation create an empty bucket or table, and cut the old one loose.
  const resources = Template.fromStack(addLandfallStack(newApp({ manifest: manifestFile() }))).toJSON().Resources;
  const retained = Object.entries<any>(resources).filter(([, one]) => one.DeletionPolicy?.startsWith('Retain'));
  expect(retained.map(([id, one]) => [id, one.DeletionPolicy, one.UpdateReplacePolicy])).toEqual([
    ['LandfallStorageBucket87DDA8DC', 'RetainExceptOnCreate', 'Retain'],
    ['LandfallStorageCheckpointsC2B8CDB4', 'RetainExceptOnCreate', 'Retain'],
  ]);
});

it('has a versioned, encrypted, private bucket, and checkpoints that can be restored', () => {
  const template = plain.template();
  template.hasResourceProperties('AWS::S3::Bucket', {
    VersioningConfiguration: { Status: 'Enabled' },
    BucketEncryption: {
      ServerSideEncryptionConfiguration: [{ ServerSideEncryptionByDefault: { SSEAlgorithm: 'AES256' } }],
    },
    PublicAccessBlockConfiguration: { BlockPublicAcls: true, BlockPublicPolicy: true, RestrictPublicBuckets: true },
  });
  template.hasResourceProperties('AWS::DynamoDB::Table', {
    KeySchema: [{ AttributeName: 'dataset', KeyType: 'HASH' }],
    PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true },
  });
});

describe('the bucket policy', () => {
  const everything: Statement = { Effect: 'Allow', Action: '*', Resource: '*' };
  const statements = [everything, ...plain.resolved().bucketPolicy()];
  const creating = { 's3:ObjectCreationOperation': 'true' };

  it.each([
    [false, 's3:DeleteObject', 'raw/a/b', {}],
    [false, 's3:DeleteObjectVersion', 'commits/a/b', {}],
    [false, 's3:PutObject', 'raw/a/b', creating],
    [false, 's3:PutObject', 'commits/a/b', creating],
    [false, 's3:GetObject', 'data/a/b', { 'aws:SecureTransport': 'false' }],
    [true, 's3:PutObject', 'raw/a/b', { ...creating, 's3:if-none-match': '*' }],
    [true, 's3:PutObject', 'raw/a/b', { 's3:ObjectCreationOperation': 'false' }],
    [true, 's3:DeleteObject', 'snapshots/a/b', {}],
  ])('answers %s to an administrator who tries %s on %s with %j', (allowed, action, key, context) => {
    expect(isAllowed(statements, 'admin', { action, resource: `${BUCKET}/${key}`, context })).toBe(allowed);
  });
});

it('lets only the principals with grantPurge delete raw bytes, and nobody overwrite them', () => {
  const { landfall, stack, resolved } = synthesize();
  const arnOf = (name: string) => `arn:aws:iam::123456789012:role/${name}`;
  const roleOf = (name: string) => iam.Role.fromRoleArn(stack, name, arnOf(name));
  for (const name of ['first', 'second']) landfall.grantPurge(roleOf(name));
  landfall.grantCopy(roleOf('copier'));
  const statements: Statement[] = [{ Effect: 'Allow', Action: '*', Resource: '*' }, ...resolved().bucketPolicy()];
  const context = { 's3:ObjectCreationOperation': 'true' };
  const whoMay = (action: string) =>
    ['first', 'second', 'copier', 'admin'].filter((name) =>
      isAllowed(statements, arnOf(name), { action, resource: `${BUCKET}/raw/a/b`, context }),
    );
  expect(['s3:DeleteObject', 's3:DeleteObjectVersion', 's3:PutObject'].map(whoMay)).toEqual([
    ['first', 'second'],
    ['first', 'second'],
    [],
  ]);
});

it('gives grantPurge to the role that -c purgeRole names', () => {
  const withRole = (purgeRole: string) => addLandfallStack(newApp({ manifest: manifestFile(), purgeRole }));
  const arn = 'arn:aws:iam::123456789012:role/aws-reserved/sso.amazonaws.com/AWSReservedSSO_Admin_1';
  const template = Template.fromStack(withRole(arn));
  expect(JSON.stringify(template.findResources('AWS::S3::BucketPolicy'))).toContain(`"aws:PrincipalArn":["${arn}"]`);
  expect(JSON.stringify(template.findResources('AWS::IAM::Policy'))).not.toContain('AWSReservedSSO');
  expect(() => withRole('admin')).toThrow("Give a role's ARN");
});

describe('lifecycle rules', () => {
  const rulesOf = ({ resolved }: typeof plain) => resolved().all('AWS::S3::Bucket')[0]![1].LifecycleConfiguration.Rules;
  const expiring = (rules: any[]) =>
    rules.filter((rule) => rule.ExpirationInDays).map((rule) => [rule.Prefix, rule.ExpirationInDays]);

  it('expire only staged files, runs and abandoned uploads by default', () => {
    const rules = rulesOf(plain);
    expect(expiring(rules)).toEqual([
      ['staging/', 30],
      ['runs/', 90],
    ]);
    expect(rules).toContainEqual(
      expect.objectContaining({ AbortIncompleteMultipartUpload: { DaysAfterInitiation: 1 } }),
    );
  });

  it('move and expire raw bytes when asked', () => {
    const rules = rulesOf(
      synthesize(() => ({ rawStorageClass: 'GLACIER_IR', rawExpiry: { 'agency/daily': Duration.days(9) } })),
    );
    expect(expiring(rules)).toEqual([
      ['staging/', 30],
      ['runs/', 90],
      ['raw/agency/daily/', 9],
      ['quarantine/agency/daily/', 9],
      ['staging/agency/daily/', 9],
      ['quarantine/agency/daily.', 9],
      ['staging/agency/daily.', 9],
      ['staging/_uploads/', 9],
    ]);
    const Transitions = [{ StorageClass: 'GLACIER_IR', TransitionInDays: 30 }];
    expect(rules).toContainEqual({ Prefix: 'raw/', Status: 'Enabled', Transitions });
  });

  const entry = (dataset_name: string, tables?: unknown) => ({
    source_name: 'agency',
    dataset_name,
    dataset_url: 'https://agency.test/a.zip',
    expected_format: 'csv',
    tables,
  });
  /** The days after which S3 would remove each key. */
  function daysFor(datasets: object[], days: Record<string, number>, ...keys: string[]) {
    const { datasets: entries } = parseManifest(JSON.stringify({ datasets }), 'manifest.yaml');
    const rawExpiry = Object.fromEntries(Object.entries(days).map(([name, count]) => [name, Duration.days(count)]));
    checkRawExpiry(rawExpiry, entries);
    const rules = rawExpiryRules(rawExpiry, entries);
    return keys.map((key) => rules.find(({ prefix }) => key.startsWith(prefix!))?.expiration!.toDays());
  }

  it("expire the samples of an entry's tables, and no other entry's", () => {
    const keys = ['quarantine/agency/book.a/1', 'staging/agency/book.a/1', 'quarantine/agency/books/1'];
    expect(daysFor([entry('book', 'all'), entry('books')], { 'agency/book': 2 }, ...keys)).toEqual([2, 8, undefined]);
    const namesakes = [entry('book', { a: { member: 'a.csv' } }), entry('book.b')];
    expect(daysFor(namesakes, { 'agency/book': 2 }, keys[0]!, 'quarantine/agency/book.b/1')).toEqual([2, undefined]);
    expect(() => daysFor([entry('book', 'all'), entry('book.b')], { 'agency/book': 2 })).toThrow(/cannot tell/);
    expect(() => daysFor([entry('book', 'all')], { 'agency/book.a': 2 })).toThrow(/Name agency\/book,/);
  });

  it.each(['agency/gone', 'agency/sales_2023', 'bureau'])(
    'expire what %s stored before it left the manifest',
    (name) => {
      expect(daysFor([entry('sales_2024')], { [name]: 40 }, `raw/${name}/1`, `quarantine/${name}/1`)).toEqual([40, 40]);
    },
  );
});

it('opens published data, and nothing else, to a reader role and a reader account', () => {
  const { stack, landfall, resolved } = synthesize(() => ({ readerAccounts: ['111122223333'] }));
  const role = new iam.Role(stack, 'Analyst', { assumedBy: new iam.AccountRootPrincipal() });
  landfall.grantRead(role);
  const template = resolved();
  const readers = {
    role: template.statementsOf(template.resolve(stack.resolve(role.roleName))),
    'arn:aws:iam::111122223333:root': template.bucketPolicy(),
  };
  const areas = ['audit', 'commits', 'data', 'latest', 'quarantine', 'raw', 'receipts', 'runs', 'snapshots', 'staging'];

  for (const [reader, statements] of Object.entries(readers)) {
    const may = (action: string, area: string) =>
      isAllowed(statements, reader, { action, resource: `${BUCKET}/${area}/a` });
    const mayList = (prefix: string) =>
      isAllowed(statements, reader, { action: 's3:ListBucket', resource: BUCKET, context: { 's3:prefix': prefix } });
    expect(areas.filter((area) => may('s3:GetObject', area))).toEqual(['commits', 'data', 'latest', 'snapshots']);
    expect(['', ...areas].filter((area) => mayList(area && `${area}/`))).toEqual([
      'commits',
      'data',
      'latest',
      'snapshots',
    ]);
    expect([may('s3:GetObject', 'current'), mayList('current/')]).toEqual([true, true]);
    expect([...areas, 'current'].filter((area) => may('s3:PutObject', area))).toEqual([]);
  }
});

it("encrypts with a team's key, and lets every role that reads or writes use it", () => {
  const key = 'arn:aws:kms:us-east-1:123456789012:key/12345678-1234-1234-1234-123456789012';
  const { template, resolved } = synthesize((stack) => ({ encryptionKey: kms.Key.fromKeyArn(stack, 'Key', key) }));
  template().hasResourceProperties('AWS::S3::Bucket', {
    BucketEncryption: {
      ServerSideEncryptionConfiguration: [Match.objectLike({ ServerSideEncryptionByDefault: { KMSMasterKeyID: key } })],
    },
  });
  template().allResourcesProperties('AWS::DynamoDB::Table', { SSESpecification: { KMSMasterKeyId: key } });

  const policies = resolved();
  for (const [name, role] of Object.entries(policies.roles())) {
    const statements = policies.statementsOf(role);
    const writes = statements.some(({ Action }) => Action.includes('s3:PutObject'));
    const may = (action: string) => isAllowed(statements, role, { action, resource: key });
    expect([name, may('kms:Decrypt'), may('kms:GenerateDataKey')]).toEqual([name, true, writes]);
  }
});

it("lets readers use a team's key only through S3", () => {
  const { stack, landfall, template } = synthesize((scope) => ({
    encryptionKey: new kms.Key(scope, 'Key'),
    readerAccounts: ['111122223333'],
  }));
  landfall.grantRead(new iam.Role(stack, 'Analyst', { assumedBy: new iam.AccountRootPrincipal() }));
  const throughS3 = Match.arrayWith([
    Match.objectLike({ Action: 'kms:Decrypt', Condition: { StringEquals: { 'kms:ViaService': Match.anyValue() } } }),
  ]);
  template().hasResourceProperties('AWS::KMS::Key', { KeyPolicy: { Statement: throughS3 } });
  template().hasResourceProperties('AWS::IAM::Policy', {
    PolicyName: Match.stringLikeRegexp('Analyst'),
    PolicyDocument: { Statement: throughS3 },
  });
});

it("lets a planner use a team's key through S3 and DynamoDB, and only to decrypt", () => {
  const { stack, landfall, resolved } = synthesize((scope) => ({ encryptionKey: new kms.Key(scope, 'Key') }));
  const role = new iam.Role(stack, 'Planner', { assumedBy: new iam.AccountRootPrincipal() });
  landfall.grantPlan(role);
  const template = resolved();
  const statements = template.statementsOf(template.resolve(stack.resolve(role.roleName)));
  expect(statements.filter(({ Action }) => String(Action).includes('kms'))).toMatchObject(
    ['s3', 'dynamodb'].map((service) => ({
      Action: 'kms:Decrypt',
      Condition: { StringEquals: { 'kms:ViaService': `${service}.us-east-1.amazonaws.com` } },
    })),
  );
});
