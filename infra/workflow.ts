import {
  ArnFormat,
  Aws,
  aws_iam as iam,
  type aws_lambda as lambda,
  aws_stepfunctions as sfn,
  Duration,
  Stack,
} from 'aws-cdk-lib';
import { Construct } from 'constructs';
import { DATASET_STEPS, type DatasetStepName, type State } from '../lambdas/workflow/state.ts';
import { type FunctionName, PLANS } from './function-specs.ts';
import { lambdaState, RETRY_DURING_DEPLOY } from './lambda-state.ts';
import { DATASETS_FAILED, EXECUTION_DAYS, INVALID_INPUT } from './outputs.ts';
import type { Storage } from './storage.ts';
import { chooseTask, grantRunTasks, taskStatesOf, TOO_LARGE } from './task-states.ts';
import type { Tasks } from './tasks.ts';

interface WorkflowProps {
  storage: Storage;
  functions: Record<FunctionName, lambda.IFunction>;
  tasks: Tasks | undefined;
  concurrency: number;
}

/** This exceeds any manifest's datasets, because a failed child must never stop the others. Summarise counts it. */
const TOLERATED_FAILURES = 1_000_000;

/** CDK's own reader would be granted the whole bucket. */
class PlanReader extends sfn.S3JsonItemReader {
  override providePolicyStatements(): iam.PolicyStatement[] {
    const plans = this.bucket.arnForObjects(PLANS);
    return [new iam.PolicyStatement({ actions: ['s3:GetObject'], resources: [plans] })];
  }
}

/** Plan, then one child execution for each dataset, then Summarise. */
export class Workflow extends Construct {
  readonly stateMachine: sfn.StateMachine;

  constructor(scope: Construct, id: string, props: WorkflowProps) {
    super(scope, id);
    const { storage, functions, tasks, concurrency } = props;

    const { entirePayload: input, executionId: execution_arn, executionStartTime: started_at } = sfn.JsonPath;
    const plan = lambdaState(this, 'Plan', functions.plan, { input, execution_arn, started_at }, [RETRY_DURING_DEPLOY]);
    const datasets = new sfn.DistributedMap(this, 'Datasets', {
      itemReader: new PlanReader({ bucket: storage.bucket, key: sfn.JsonPath.stringAt('$.plan_key') }),
      maxConcurrency: concurrency,
      toleratedFailureCount: TOLERATED_FAILURES,
      resultPath: sfn.JsonPath.DISCARD,
    }).itemProcessor(datasetLoop(this, props));
    const summarise = lambdaState(this, 'Summarise', functions.summarise);
    // Even when the Map itself fails, the run gets a summary that names the datasets left without an outcome.
    datasets.addCatch(summarise, { resultPath: sfn.JsonPath.DISCARD });

    const refuse = new sfn.Fail(this, 'Refuse the input', { error: INVALID_INPUT, causePath: '$.refusal' });
    const definition = plan.next(
      new sfn.Choice(this, 'Is the input valid?')
        .when(sfn.Condition.isPresent('$.refusal'), refuse)
        .otherwise(datasets.next(summarise).next(this.#ending())),
    );

    this.stateMachine = new sfn.StateMachine(this, 'StateMachine', {
      definitionBody: sfn.DefinitionBody.fromChainable(definition),
      // A timeout raises an alarm. What was committed stays, and the next run continues from there.
      timeout: Duration.days(EXECUTION_DAYS),
      tracingEnabled: true,
    });
    storage.bucket.encryptionKey?.grantDecrypt(this.stateMachine);
    this.#grantControlOfChildren();
    if (tasks) {
      grantRunTasks(this.stateMachine, tasks, storage);
      this.#letTasksSeeTheirExecution(tasks);
    }
  }

  #executions(suffix: string): string {
    return Stack.of(this).formatArn({
      service: 'states',
      resource: 'execution',
      resourceName: `${this.stateMachine.stateMachineName}${suffix}`,
      arnFormat: ArnFormat.COLON_RESOURCE_NAME,
    });
  }

  /** A task ends itself once its execution has ended. */
  #letTasksSeeTheirExecution(tasks: Tasks): void {
    const resources = [this.#executions('/*'), this.#executions(':*')];
    new iam.Policy(this, 'TasksSeeExecutions', {
      roles: [...tasks.byStep.values()].map(({ taskRole }) => taskRole),
      statements: [new iam.PolicyStatement({ actions: ['states:DescribeExecution'], resources })],
    });
  }

  /** CDK grants these on `execution:NAME:*`, but a Map's children are `execution:NAME/LABEL:ID`. */
  #grantControlOfChildren(): void {
    const actions = ['states:DescribeExecution', 'states:StopExecution'];
    // The machine depends on its role's default policy, which therefore cannot name it.
    new iam.Policy(this, 'ChildExecutions', {
      roles: [this.stateMachine.role],
      statements: [new iam.PolicyStatement({ actions, resources: [this.#executions('/*')] })],
    });
  }

  #ending(): sfn.IChainable {
    const succeed = new sfn.Succeed(this, 'Succeed');
    const fail = new sfn.Fail(this, 'Fail', { error: DATASETS_FAILED, causePath: '$.cause' });
    // CDK's task needs the machine's ARN, which would be a cycle. The Map already lets the role start it.
    const startNext = new sfn.CustomState(this, 'Continue in a new execution', {
      stateJson: {
        Type: 'Task',
        Resource: `arn:${Aws.PARTITION}:states:::states:startExecution`,
        Parameters: {
          'StateMachineArn.$': '$$.StateMachine.Id',
          'Name.$': '$.next_execution',
          'Input.$': '$.continuation',
        },
        ResultPath: null,
      },
    });
    // The name is the same on every try, so this error means that an earlier try worked.
    const alreadyStarted = ['StepFunctions.ExecutionAlreadyExistsException'];
    startNext.addRetry({ errors: alreadyStarted, maxAttempts: 0 });
    startNext.addRetry({ errors: [sfn.Errors.ALL], interval: Duration.seconds(2), maxAttempts: 5 });
    startNext.addCatch(succeed, { errors: alreadyStarted, resultPath: sfn.JsonPath.DISCARD });

    return new sfn.Choice(this, 'How did it end?')
      .when(sfn.Condition.isPresent('$.continuation'), startNext.next(succeed))
      .when(sfn.Condition.booleanEquals('$.failed', true), fail)
      .otherwise(succeed);
  }
}

/** record_failure becomes RecordFailure. */
const stateName = (step: string): string => step.replace(/(?:^|_)(\w)/g, (_, letter: string) => letter.toUpperCase());

const nextIs = (next: State['next']): sfn.Condition => sfn.Condition.stringEquals('$.next', next);

/**
 * One dataset's child execution. Each step names the next in `$.next`, as it does locally.
 *
 * A step adds at most 9 events to the execution's log: 5 for its Lambda, 2 for the choice and 2 for a wait. The steps end a
 * child after 2,000, which is 18,000 of the 25,000 events allowed and leaves room for 2,300 retries of 3 each.
 */
function datasetLoop(scope: Construct, { functions, tasks, storage }: WorkflowProps): sfn.IChainable {
  const route = new sfn.Choice(scope, 'Next step');
  const recordFailure = lambdaState(scope, 'RecordFailure', functions.record_failure);
  const onFargate = tasks && taskStatesOf(scope, tasks, storage, recordFailure).next(route);
  // A task hands its error back in the state.
  if (onFargate) route.when(sfn.Condition.isPresent('$.caught'), recordFailure);

  function stateFor(step: DatasetStepName): sfn.TaskStateBase {
    const name = stateName(step);
    const family = tasks?.byStep.get(step)?.family;
    const asTask = family && onFargate && chooseTask(scope, name, family).next(onFargate);
    const noRetry = asTask ? [{ errors: TOO_LARGE, maxAttempts: 0 }] : [];
    const state = lambdaState(scope, name, functions[step], undefined, noRetry);
    if (asTask) state.addCatch(asTask, { errors: TOO_LARGE, resultPath: sfn.JsonPath.DISCARD });
    return state.addCatch(recordFailure, { resultPath: '$.caught' });
  }

  for (const step of DATASET_STEPS) {
    // If RecordFailure fails too, the child fails and leaves no outcome, which Summarise reports.
    const state = step === 'record_failure' ? recordFailure : stateFor(step);
    route.when(nextIs(step), state.next(route));
    if (step === 'fetch') {
      const wait = new sfn.Wait(scope, 'Wait', { time: sfn.WaitTime.secondsPath('$.wait_seconds') });
      route.when(nextIs('wait'), wait.next(state));
    }
  }
  // The Map gathers every child's output, even to discard it, and the whole must fit in 256 KiB.
  return route.when(nextIs('done'), new sfn.Pass(scope, 'Done', { result: sfn.Result.fromObject({}) }));
}
