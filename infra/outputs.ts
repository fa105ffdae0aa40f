// The names and limits that the stack shares with `landfall --stack`. This file must not import CDK.

export const OUTPUTS = {
  LandfallBucket: 'Holds raw bytes, published tables and the commit log',
  LandfallCheckpointTable: "Holds each dataset's last finished commit",
  LandfallStateMachine: 'Start an execution with {} to run every enabled dataset',
  LandfallManifest: 'The deployed manifest, with its defaults filled in',
  LandfallRawExpiry: 'Days after which raw bytes are removed, by source or dataset, as JSON',
  LandfallAthenaDatabase: 'The Glue database that lists the datasets, which then publish Parquet too',
  LandfallAlarmTopic: 'Subscribe to hear of failures',
  LandfallSecretPrefix: "Put this before a manifest's secret name in Secrets Manager",
  LandfallLogGroup: 'Holds the logs of every function',
};
export type OutputName = keyof typeof OUTPUTS;

/** An execution fails with this error when the run finished, but a dataset failed or was quarantined. */
export const DATASETS_FAILED = 'DatasetsFailed';
export const INVALID_INPUT = 'InvalidInput';

/** The timeout of an execution. */
export const EXECUTION_DAYS = 7;
